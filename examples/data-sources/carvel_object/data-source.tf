data "carvel_object" "web" {
  kind      = "Service"
  name      = "web"
  namespace = "shop"

  wait_for {
    path = "status.loadBalancer.ingress[0].ip"
  }

  # If this configuration deploys the object, read it afterwards.
  depends_on = [carvel_kapp.web]
}

output "cluster_ip" {
  value = nonsensitive(data.carvel_object.web.object.spec.clusterIP)
}
