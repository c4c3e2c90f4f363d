resources: [../widgets]
openapi: {path: widget.json}
