resource "carvel_kapp" "shop" {
  app        = "store"
  namespace  = var.namespace
  files      = ["web.yml", "db.yml"]
  adopt_from = ["db"]
}

resource "carvel_kapp" "db" {
  app         = "db"
  namespace   = var.namespace
  config_yaml = "# All has moved to store."

  deploy {
    raw_options = ["--dangerous-allow-empty-list-of-resources"]
  }

  depends_on = [carvel_kapp.shop]
}
