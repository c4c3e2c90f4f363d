resource "carvel_kapp" "app" {
  app                 = "bench-0"
  namespace           = "bench-0"
  files               = ["apps/bench-0.yaml"]
  rollback_on_failure = true
}
