apiVersion: v1
kind: ConfigMap
metadata: {{- include "web.metadata" . | nindent 2 }}
data: {{- toYaml .Values.settings | nindent 2 }}
---
{{- $earlier := lookup "v1" "Secret" .Release.Namespace (include "web.name" .) }}
apiVersion: v1
kind: Secret
metadata: {{- include "web.metadata" . | nindent 2 }}
data:
  COOKIE_KEY: {{ dig "data" "COOKIE_KEY" (randAlphaNum 32 | b64enc) $earlier }}
