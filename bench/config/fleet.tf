terraform {
  required_providers {
    carvel = { source = "carvel-dev/carvel" }
  }
}

resource "carvel_kapp" "app" {
  for_each = {
    for pair in setproduct(fileset("clusters", "*"), fileset("apps", "*")) :
    join("/", pair) => { cluster = pair[0], app = trimsuffix(pair[1], ".yaml") }
  }
  app       = each.value.app
  namespace = each.value.app
  files     = ["apps/${each.value.app}.yaml"]

  kubeconfig {
    config_path = "clusters/${each.value.cluster}"
  }
}
