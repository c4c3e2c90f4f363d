moved {
  from = helm_release.web
  to   = carvel_kapp.web
}

resource "carvel_kapp" "web" {
  app       = "web"
  namespace = var.namespace

  helm {
    chart = "${path.module}/chart"
  }
}
