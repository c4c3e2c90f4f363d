resource "carvel_kapp" "shop" {
  app       = "shop"
  namespace = var.namespace
  files     = ["web.yml", "db.yml"]
}
