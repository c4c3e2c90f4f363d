{{- range $component, $settings := .Values.components }}
{{- $this := dict "root" $ "name" (printf "%s-%s" $.Release.Name $component) "verbs" $settings.verbs }}
{{- include "add-on.account" $this }}
---
apiVersion: v1
kind: Service
metadata: {{- include "add-on.metadata" $this | nindent 2 }}
spec:
  selector: {component: {{ $this.name }}}
  ports:
    - {name: metrics, port: 9090}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{- include "add-on.metadata" $this | nindent 2 }}
spec:
  replicas: {{ $settings.replicas }}
  selector:
    matchLabels: {component: {{ $this.name }}}
  template:
    metadata:
      labels: {component: {{ $this.name }}}
    spec:
      serviceAccountName: {{ $this.name }}
      containers:
        - name: {{ $component }}
          image: {{ include "add-on.image" $ }}
          args: [{{ $component }}]
{{- end }}
