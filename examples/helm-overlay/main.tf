provider "carvel" {
  kapp {
    kubeconfig {
      from_env = true
    }
  }
}

variable "namespace" {
  description = "An existing namespace to deploy into."
  type        = string
  default     = "default"
}

resource "carvel_kapp" "web" {
  app       = "web"
  namespace = var.namespace

  helm {
    chart = "${path.module}/chart"
    set   = { replicas = 2 }
  }

  # The overlay sees what the chart has rendered.
  ytt {
    files = ["${path.module}/overlay.yml"]
  }
}
