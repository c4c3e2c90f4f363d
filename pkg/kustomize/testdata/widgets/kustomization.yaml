resources: [widget.yaml]
patches:
  - patch: "{apiVersion: example.com/v1, kind: Widget, metadata: {name: one}, parts: [{name: b}]}"
