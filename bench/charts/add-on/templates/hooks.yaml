{{- $account := printf "%s-setup" .Release.Name }}
{{- include "add-on.account" (dict "root" . "name" $account "verbs" (list "get" "patch") "events" (values .Values.jobs | sortAlpha | join ",")) }}
{{- range $job, $events := .Values.jobs }}
---
apiVersion: batch/v1
kind: Job
metadata: {{- include "add-on.metadata" (dict "root" $ "name" (printf "%s-%s" $.Release.Name $job) "events" $events "weight" 1) | nindent 2 }}
spec:
  template:
    spec:
      restartPolicy: Never
      serviceAccountName: {{ $account }}
      containers:
        - name: {{ $job }}
          image: {{ include "add-on.image" $ }}
          args: [{{ $job }}]
{{- end }}
