apiVersion: v1
kind: ServiceAccount
metadata: {{- include "web.metadata" . | nindent 2 }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "web.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicaCount }}
  selector:
    matchLabels: {{- include "web.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "web.selector" . | nindent 8 }}
      annotations:
        checksum/settings: {{ toJson .Values.settings | sha256sum }}
    spec:
      serviceAccountName: {{ include "web.name" . }}
      containers:
        - name: web
          image: {{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}
          ports:
            - {name: http, containerPort: {{ .Values.port }}}
          envFrom:
            - configMapRef: {name: {{ include "web.name" . }}}
            - secretRef: {name: {{ include "web.name" . }}}
          readinessProbe:
            httpGet: {path: /ready, port: http}
          resources: {{- toYaml .Values.resources | nindent 12 }}
