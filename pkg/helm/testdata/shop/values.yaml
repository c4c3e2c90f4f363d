greeting: "Hello from {{ .Release.Name }}"
users: [ann, bob]
labels: {}
large: 12345678
sessions: {enabled: false}
global: {tier: free}
