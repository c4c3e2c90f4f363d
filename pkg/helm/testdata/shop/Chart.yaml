apiVersion: v2
name: shop
version: 1.0.0
kubeVersion: ">=1.30.0-0"
dependencies:
  - {name: cache, version: 1.x, import-values: [{child: port, parent: cachePort}]}
  - {name: cache, version: 1.x, alias: sessions, condition: sessions.enabled}
