# How long are clients down, in IPv4 and in IPv6, when keepalived's master is lost?

variable "image" {
  type        = string
  description = "An image with keepalived on its PATH. The default is built from image/Dockerfile."
  default     = null
}

variable "runs" {
  type    = number
  default = 6
}

cluster "lab" {
  workers   = 2
  ip_family = "dual"
}

image "keepalived" {
  ref   = var.image
  build = var.image == null ? "${path.module}/image" : null
}

vip "web" {
  cluster          = cluster.lab
  pods             = "kube-system/app=keepalived"
  holder           = "worker2"
  longest_takeover = "10s"
}

manifest "keepalived" {
  cluster = cluster.lab
  images  = { keepalived = image.keepalived }
  yaml = templatefile("${path.module}/keepalived.yaml.tpl", {
    master = cluster.lab.containers[vip.web.holder]
    ipv4   = vip.web.address
    ipv6   = vip.web.ipv6_address
  })
}

cell "node_loss" {
  on      = vip.web
  runs    = var.runs
  warmups = 0

  workload { on_faulted_nodes = false }

  fault "zone_loss" {}

  # A backup takes over 3.61 s after the last advertisement that it heard: three intervals, plus VRRP's skew.
  expect "takeover" {
    at_least = "2.5s"
    at_most  = "4s"
  }
  expect "outage" { at_most = "4s" }
}
