apiVersion: v1
kind: Service
metadata: {{- include "web.metadata" . | nindent 2 }}
spec:
  selector: {{- include "web.selector" . | nindent 4 }}
  ports:
    - {name: http, port: 80, targetPort: http}
{{- if and .Values.host (.Capabilities.APIVersions.Has "networking.k8s.io/v1") }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {{- include "web.metadata" . | nindent 2 }}
spec:
  rules:
    - host: {{ .Values.host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: {{ include "web.name" . }}, port: {name: http}}
{{- end }}
