replicaCount: 2
image:
  repository: example.test/web
  tag: ""
port: 8080
host: ""
settings:
  LOG_LEVEL: info
  CACHE_SECONDS: "60"
resources:
  requests: {cpu: 100m, memory: 128Mi}
  limits: {memory: 256Mi}
