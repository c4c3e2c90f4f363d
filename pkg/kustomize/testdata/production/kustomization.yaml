resources: [../base]
components: [../debug]
namespace: production
namePrefix: prod-
labels: [{pairs: {tier: front}, includeSelectors: true}]
images: [{name: web, newTag: "1.10"}]
replicas: [{name: web, count: 3}]
configMapGenerator:
  - {name: settings, behavior: merge, literals: [MODE=production]}
secretGenerator:
  - {name: login, literals: [user=web]}
patches:
  - target: {kind: Service}
    patch: '[{"op": "add", "path": "/spec/type", "value": "NodePort"}]'
