{{- /* Every way to write an action that gains a marker: {{ include "x" }} */ -}}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ template "shop.name" . }}
data:
  trimmed: "a   {{- include "shop.name" . -}}   b {{-3}} {{ "{{" }} {{ (include "shop.name" . | dict "n").n }}"
  {{- if include "shop.name" . | eq "x" }}
  {{- else if $name := include "shop.name" . }}
  branch: {{ $name }}
  {{- end }}
  users: |
    {{- range .Values.users }}
    {{ include "shop.user" . }}{{ with $.Release }} of {{ tpl .Name $ }}{{ end }}
    {{- end }}
    {{- range $i, $user := .Values.users }}
    {{ $i }} {{ template "shop.user" $user }}
    {{- else }}
    {{ include "shop.name" . }}
    {{- end }}
  {{- range $key := list "one" }}
  {{ $key }}: {{
    block "shop.block" $ }}{{ include "shop.name" . }}{{ end }}
  {{- end }}
  last: |
    no line end {{ include "shop.name" . -}}
