resources: [web.yaml]
configMapGenerator:
  - name: settings
    literals: [MODE=test, PORT=0080]
