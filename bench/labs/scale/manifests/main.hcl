# n manifests in one cluster, each with one object.

variable "n" {
  type = number
}

cluster "lab" {}

manifest "config" {
  count = var.n

  cluster = cluster.lab
  yaml    = jsonencode({ apiVersion = "v1", kind = "ConfigMap", metadata = { name = "config-${count.index}" }, data = { key = "value" } })
}

output "n" { value = length(manifest.config) }
