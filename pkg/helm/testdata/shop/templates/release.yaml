---
{{- if true -}}
apiVersion: v1
kind: ConfigMap
metadata:
  name: release
  labels: {{ toJson .Values.labels }}
data:
  release: {{ toJson .Release | quote }}
  kube: {{ .Capabilities.KubeVersion.GitVersion }} {{ .Capabilities.APIVersions.Has "apps/v1" }}
  greeting: {{ tpl (.Values.greeting | default "none") . }}
  numbers: {{ .Values.large }} {{ .Values.cachePort.number }}
  checksum: {{ include (print .Template.BasePath "/trimming.yaml") . | sha256sum }}
  missing: "{{ lookup "v1" "Secret" "apps" "none" }}"
{{- end }}
---
apiVersion: v1
kind: Pod
metadata:
  name: test
  annotations: {helm.sh/hook: test}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: hook
  annotations: {helm.sh/hook: pre-install}
