{{- /* They are templates, so that both providers upgrade and delete them. */}}
{{- range $kind := .Values.kinds }}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {{- include "add-on.metadata" (dict "root" $ "name" (printf "%ss.%s" (lower $kind) $.Values.group)) | nindent 2 }}
spec:
  group: {{ $.Values.group }}
  scope: Namespaced
  names: {kind: {{ $kind }}, plural: {{ lower $kind }}s}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                {{- range until (int $.Values.fields) }}
                setting{{ . }}:
                  type: string
                  maxLength: 253
                  description: Setting {{ . }} of a {{ $kind }}. The controller reads it at each reconciliation, and takes its own default if it is empty.
                {{- end }}
{{- end }}
