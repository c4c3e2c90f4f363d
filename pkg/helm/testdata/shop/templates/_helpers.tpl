{{- define "shop.name" -}}
  {{ .Release.Name }}-{{ .Chart.Name }}
{{- end }}
{{ define "shop.user" }}user {{ . }}{{ end }}
