variable "name" {
  type = string
}

variable "access" {
  type = object({ config_path = string, context = string })
}

variable "namespace" {
  type = string
}

variable "gateway_version" {
  type = string
}

# Stands for the resource that creates the cluster, such as aws_eks_cluster.
# Like that one's endpoint, its output is not known until apply.
resource "terraform_data" "cluster" {
  input = var.access
}

resource "carvel_kapp" "gateway" {
  app       = "gateway"
  namespace = var.namespace

  config_yaml = templatefile("${path.module}/gateway.yml.tftpl", {
    cluster   = var.name
    namespace = var.namespace
    version   = var.gateway_version
  })

  kubeconfig {
    config_path = terraform_data.cluster.output.config_path
    context     = terraform_data.cluster.output.context
  }
}

data "carvel_object" "gateway" {
  kind      = "Service"
  name      = "gateway"
  namespace = var.namespace

  kubeconfig {
    config_path = terraform_data.cluster.output.config_path
    context     = terraform_data.cluster.output.context
  }

  depends_on = [carvel_kapp.gateway]
}

output "gateway_ip" {
  value = nonsensitive(data.carvel_object.gateway.object.spec.clusterIP)
}
