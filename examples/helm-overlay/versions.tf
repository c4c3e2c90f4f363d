terraform {
  required_providers {
    carvel = {
      source = "carvel-dev/carvel"
    }
  }
}
