resource "carvel_kapp" "app" {
  for_each  = toset([for name in fileset("apps", "*") : trimsuffix(name, ".yaml")])
  app       = each.key
  namespace = each.key
  files     = ["apps/${each.key}.yaml"]
}
