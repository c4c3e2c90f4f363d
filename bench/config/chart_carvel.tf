resource "carvel_kapp" "app" {
  app       = "bench-0"
  namespace = "bench-0"

  helm {
    chart  = fileexists("chart.tgz") ? "./chart.tgz" : "./chart"
    values = [file("values.yaml"), file("change.yaml")]
  }
}
