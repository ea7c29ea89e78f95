# BIRD advertises a VIP from every worker. How long does the router keep sending to a lost worker, with and without BFD?

variable "image" {
  type        = string
  description = "An image with BIRD 2 on its PATH. The default is built from image/Dockerfile."
  default     = null
}

variable "runs" {
  type    = number
  default = 6
}

locals {
  bfd_ms = { without = null, with = 300 }
}

cluster "lab" {
  for_each = local.bfd_ms

  workers = 2
}

router "tor" {
  for_each = local.bfd_ms

  cluster = cluster.lab[each.key]
}

image "bird" {
  ref   = var.image
  build = var.image == null ? "${path.module}/image" : null
}

vip "web" {
  for_each = local.bfd_ms

  cluster = cluster.lab[each.key]
  pods    = "kube-system/app=bird"

  # These timers tell vlab what to predict. bird.yaml.tpl is what configures BIRD.
  bgp {
    router    = router.tor[each.key]
    hold_time = "3s"
    keepalive = "1s"
    bfd       = each.value == null ? null : "${each.value}ms"
  }
}

manifest "bird" {
  for_each = local.bfd_ms

  cluster = cluster.lab[each.key]
  images  = { bird = image.bird }
  yaml = templatefile("${path.module}/bird.yaml.tpl", {
    vip    = vip.web[each.key].address
    router = router.tor[each.key].address
    asn    = router.tor[each.key].asn
    bfd_ms = each.value
  })
}

cell "node_loss" {
  for_each = local.bfd_ms

  on      = vip.web[each.key]
  runs    = var.runs
  warmups = 0

  workload { on_faulted_nodes = false }

  fault "zone_loss" {}

  expect "takeover" { as_predicted = true }
  expect "outage" { as_predicted = true }
}
