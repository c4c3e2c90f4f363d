provider "carvel" {
  kapp {
    kubeconfig { from_env = true }
  }
}

variable "release" { type = number }

locals {
  namespace = "golden"
  manifests = {
    for app in ["inline", "shown", "write-only"] :
    app => templatefile("web.yml.tftpl", { app = app, release = var.release })
  }
}

resource "carvel_kapp" "inline" {
  app              = "inline"
  namespace        = local.namespace
  config_yaml      = local.manifests["inline"]
  restart_triggers = { once = min(var.release, 2) }

  ignore_fields {
    kind  = "Deployment"
    paths = ["spec.replicas"]
  }
}

# The test renders web.yml.tftpl into this directory.
resource "carvel_kapp" "files" {
  app       = "files"
  namespace = local.namespace
  files     = ["rendered"]
}

resource "carvel_kapp" "shown" {
  app         = "shown"
  namespace   = local.namespace
  config_yaml = local.manifests["shown"]
  show_values = true
}

resource "carvel_kapp" "write_only" {
  app                    = "write-only"
  namespace              = local.namespace
  config_yaml_wo         = local.manifests["write-only"]
  config_yaml_wo_version = var.release
}

resource "carvel_kapp" "versioned" {
  app         = "versioned"
  namespace   = local.namespace
  config_yaml = templatefile("versioned.yml.tftpl", { release = var.release })
}

resource "carvel_kapp" "hooks" {
  app         = "hooks"
  namespace   = local.namespace
  config_yaml = templatefile("hooks.yml.tftpl", { release = var.release })
}
