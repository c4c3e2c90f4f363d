resource "carvel_kapp" "robot" {
  app       = "robot"
  namespace = "default"

  config_yaml = <<-EOF
    apiVersion: v1
    kind: ServiceAccount
    metadata:
      name: robot
    ---
    apiVersion: v1
    kind: Secret
    type: kubernetes.io/service-account-token
    metadata:
      name: robot-token
      annotations:
        kubernetes.io/service-account.name: robot
  EOF
}

ephemeral "carvel_object" "robot_token" {
  kind = "Secret"
  name = "robot-token"

  # The id is not known until the app exists, so the first plan does not wait for the Secret.
  namespace = dirname(carvel_kapp.robot.id)

  wait_for {
    path = "data.token"
  }
}

# Any write-only argument or provider block can take the value.
resource "carvel_kapp" "robot_login" {
  app       = "robot-login"
  namespace = "default"

  config_yaml_wo = yamlencode({
    apiVersion = "v1"
    kind       = "Secret"
    metadata   = { name = "robot-login" }
    data       = { token = ephemeral.carvel_object.robot_token.object.data.token }
  })
  config_yaml_wo_version = 1
}
