resource "carvel_kapp" "app" {
  app       = "bench-0"
  namespace = "bench-0"

  kustomize {
    path = "kustomization"
  }
}
