resource "carvel_kapp" "shop" {
  app        = "store"
  namespace  = var.namespace
  files      = ["web.yml", "db.yml"]
  adopt_from = ["db"]
}
