# One file, because a Workspace holds it inline. The backend and the provider
# block come from the ProviderConfig in ../config/provider.yml.

terraform {
  required_providers {
    carvel = {
      source = "carvel-dev/carvel"
    }
  }
}

variable "environment" {
  description = "Names the namespace."
  type        = string
}

variable "host" {
  description = "The site's host name."
  type        = string
}

resource "carvel_kapp" "nginx" {
  app       = "nginx"
  namespace = "site-${var.environment}"

  # The Namespace goes with the site, whatever it holds. Checking that would need the right to list every Secret.
  force_destroy = true

  config_yaml = <<-EOF
    apiVersion: v1
    kind: Namespace
    metadata:
      name: ${jsonencode("site-${var.environment}")}
    ---
    apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: nginx
    spec:
      selector:
        matchLabels: {app: nginx}
      template:
        metadata:
          labels: {app: nginx}
        spec:
          containers:
          - name: nginx
            image: docker.io/library/nginx:1.28
    ---
    apiVersion: v1
    kind: Service
    metadata:
      name: nginx
    spec:
      selector: {app: nginx}
      ports:
      - port: 80
    ---
    apiVersion: networking.k8s.io/v1
    kind: Ingress
    metadata:
      name: nginx
    spec:
      rules:
      - host: ${jsonencode(var.host)}
        http:
          paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: nginx
                port: {number: 80}
  EOF
}
