cell "automatic_hold" {
  on      = kube_vip.lb
  runs    = 6
  warmups = 0

  workload { on_faulted_nodes = false }

  fault "zone_loss" {}
}
