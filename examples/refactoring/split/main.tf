resource "carvel_kapp" "shop" {
  app       = "store"
  namespace = var.namespace
  files     = ["web.yml"]

  depends_on = [carvel_kapp.db]
}

resource "carvel_kapp" "db" {
  app        = "db"
  namespace  = var.namespace
  files      = ["db.yml"]
  adopt_from = ["store"]
}
