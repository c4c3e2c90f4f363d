terraform {
  required_providers {
    carvel = { source = "carvel-dev/carvel" }
  }
}

provider "carvel" {
  kapp {
    kubeconfig { from_env = true }
  }
}

resource "carvel_kapp" "app" {
  app       = "bench-0"
  namespace = "bench-0"

  kustomize {
    path = "kustomization"
  }
}
