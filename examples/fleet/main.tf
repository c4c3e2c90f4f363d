# There is no provider block: each app names its own cluster.

variable "clusters" {
  description = "The fleet: a kubeconfig for each cluster, by name."
  type = map(object({
    config_path = optional(string, "~/.kube/config")
    context     = optional(string)
  }))
}

variable "namespace" {
  description = "The add-on's namespace, which it creates."
  type        = string
  default     = "gateway"
}

variable "gateway_version" {
  description = "The add-on's image tag."
  type        = string
  default     = "1.28"
}

module "cluster" {
  source   = "./cluster"
  for_each = var.clusters

  name            = each.key
  access          = each.value
  namespace       = var.namespace
  gateway_version = var.gateway_version
}

output "gateway_ips" {
  value = { for name, cluster in module.cluster : name => cluster.gateway_ip }
}
