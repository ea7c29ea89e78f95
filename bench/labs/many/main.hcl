# Ten instances for each cluster: itself, an install and eight cells.

variable "clusters" {
  type = number
}

cluster "lab" {
  count = var.clusters

  workers = 2
}

kube_vip "lb" {
  count = var.clusters

  cluster = cluster.lab[count.index]
}

cell "zone_loss" {
  count = 8 * var.clusters

  on = kube_vip.lb[floor(count.index / 8)]

  workload { on_faulted_nodes = false }

  fault "zone_loss" {}

  expect "outage" { at_most = "30s" }
}
