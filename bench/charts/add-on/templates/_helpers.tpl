{{- define "add-on.image" -}}
{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}
{{- end }}

{{/* An account, with its rights. It takes the root, a name, verbs, and perhaps a hook's events. */}}
{{- define "add-on.account" }}
---
apiVersion: v1
kind: ServiceAccount
metadata: {{- include "add-on.metadata" . | nindent 2 }}
{{- range $kind := list "Role" "ClusterRole" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata: {{- include "add-on.metadata" $ | nindent 2 }}
rules:
  - apiGroups: [{{ eq $kind "Role" | ternary "coordination.k8s.io" $.root.Values.group }}]
    resources: ["*"]
    verbs: {{ toJson $.verbs }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata: {{- include "add-on.metadata" $ | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ $.name }}}
subjects:
  - {kind: ServiceAccount, name: {{ $.name }}, namespace: {{ $.root.Release.Namespace }}}
{{- end }}
{{- end }}

{{- define "add-on.metadata" -}}
name: {{ .name }}
labels:
  app.kubernetes.io/instance: {{ .root.Release.Name }}
  app.kubernetes.io/managed-by: {{ .root.Release.Service }}
{{- with .events }}
annotations:
  helm.sh/hook: {{ . }}
  helm.sh/hook-weight: {{ $.weight | default 0 | quote }}
  helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
{{- end }}
{{- end }}
