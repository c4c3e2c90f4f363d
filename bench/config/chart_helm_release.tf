terraform {
  required_providers {
    helm = { source = "hashicorp/helm" }
  }
}

provider "helm" {
  qps         = 1000
  burst_limit = 1000
}

resource "helm_release" "app" {
  name      = "bench-0"
  namespace = "bench-0"
  chart     = fileexists("chart.tgz") ? "./chart.tgz" : "./chart"
  values    = [file("values.yaml"), file("change.yaml")]
  wait      = true

  # It would download the cluster's whole OpenAPI schema.
  disable_openapi_validation = true
}
