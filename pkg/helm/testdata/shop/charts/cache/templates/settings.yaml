apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "shop.name" . }}
data:
  size: {{ .Values.size | quote }}
  tier: {{ .Values.global.tier }}
