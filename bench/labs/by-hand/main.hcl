# The question of examples/tune, asked without a tune: five settings, each on a cluster of its own.

locals {
  timers = {
    stock   = { lease = "15s", renew = "10s", retry = "2s", arp = "3s" }
    careful = { lease = "10s", renew = "7s", retry = "2s", arp = "1s" }
    best    = { lease = "7s", renew = "6s", retry = "1s", arp = "500ms" }
    edge    = { lease = "6s", renew = "5s", retry = "1s", arp = "500ms" }
    quick   = { lease = "5s", renew = "3s", retry = "1s", arp = "1s" }
  }
}

cluster "lab" {
  for_each = local.timers

  workers = 2
}

kube_vip "lb" {
  for_each = local.timers

  cluster        = cluster.lab[each.key]
  lease_duration = each.value.lease
  renew_deadline = each.value.renew
  retry_period   = each.value.retry
  arp_interval   = each.value.arp
}

cell "node_dies" {
  for_each = local.timers

  on = kube_vip.lb[each.key]

  workload { on_faulted_nodes = false }

  fault "link_down" {}
}

cell "stall" {
  for_each = local.timers

  on = kube_vip.lb[each.key]

  fault "api_stall" { hold = "5s" }

  expect "holder_changes" { at_most = 0 }
  expect "outage" { at_most = "0s" }
}
