# One manifest with n objects. Half of them are Deployments, each with a ConfigMap of its own.

variable "n" {
  type = number
}

locals {
  objects = flatten([for i in range(var.n / 2) : [
    { apiVersion = "v1", kind = "ConfigMap", metadata = { name = "app-${i}" }, data = { key = "value" } },
    {
      apiVersion = "apps/v1", kind = "Deployment", metadata = { name = "app-${i}" }
      spec = {
        selector = { matchLabels = { app = "app-${i}" } }
        template = {
          metadata = { labels = { app = "app-${i}" } }
          spec     = { containers = [{ name = "app", image = "app:1", envFrom = [{ configMapRef = { name = "app-${i}" } }] }] }
        }
      }
    },
  ]])
}

cluster "lab" {}

manifest "apps" {
  cluster = cluster.lab
  yaml    = join("\n---\n", [for object in local.objects : jsonencode(object)])
}

output "n" { value = length(manifest.apps.objects) }
