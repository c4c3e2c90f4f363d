resource "carvel_kapp" "shop" {
  app       = "store"
  namespace = var.records_namespace
  files     = ["web.yml", "db.yml"]

  deploy {
    raw_options = ["--into-ns=${var.namespace}"]
  }
}
