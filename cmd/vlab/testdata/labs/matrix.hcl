variable "timers" {
  default = {
    stock = { lease = "15s", renew = "10s", retry = "2s" }
    quick = { lease = "5s", renew = "3s", retry = "1s" }
    brisk = { lease = "4s", renew = "3s", retry = "1s" }
  }
}

cluster "lab" {
  for_each = var.timers

  worker "east" { zone = "east" }
  worker "west" { zone = "west" }
}

kube_vip "lb" {
  for_each = var.timers

  cluster        = cluster.lab[each.key]
  lease_duration = each.value.lease
  renew_deadline = each.value.renew
  retry_period   = each.value.retry
}

cell "loss" {
  for_each = var.timers

  on = kube_vip.lb[each.key]

  workload { on_faulted_nodes = false }

  fault "zone_loss" { zone = "west" }

  expect "outage" { at_most = "30s" }
}

cell "bystander" {
  # count = 0
  on = kube_vip.lb["quick"]

  fault "zone_loss" { zone = "east" }
}
