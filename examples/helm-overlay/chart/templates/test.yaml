# Only `helm test` runs this, so it is not deployed.
apiVersion: v1
kind: Pod
metadata:
  name: {{ .Release.Name }}-test
  annotations:
    helm.sh/hook: test
spec:
  restartPolicy: Never
  containers:
  - name: curl
    image: {{ .Values.image }}
    command: [curl, --fail, "http://{{ .Release.Name }}"]
