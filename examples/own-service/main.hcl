# Does nginx, deployed as we deploy it, keep answering through a drain and a rolling update?
# See docs/guides/own-service.md.

variable "image" {
  type    = string
  default = "nginx:1.29"
}

variable "runs" {
  type    = number
  default = 6
}

cluster "lab" {
  workers = 2
}

image "nginx" {
  ref = var.image
}

manifest "web" {
  cluster = cluster.lab
  files   = ["${path.module}/web.yaml"]
  images  = { nginx = image.nginx }
}

cell "web" {
  for_each = toset(["node_drain", "rolling_update"])

  on      = cluster.lab
  runs    = var.runs
  warmups = 0

  workload { service = "default/web:http" }

  clients { path = "/index.html" }

  dynamic "fault" {
    for_each = [each.key]
    labels   = [fault.value]
    content {}
  }

  expect "endpoint_removal" { at_most = "1m" }
  expect "failures" { at_most = 0 }
}
