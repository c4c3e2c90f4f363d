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
