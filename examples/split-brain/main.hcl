# Do two nodes ever claim the VIP at once? They do, so this lab fails.

cluster "lab" {
  workers = 2
}

kube_vip "lb" {
  cluster        = cluster.lab
  lease_duration = "5s"
  renew_deadline = "3s"
  retry_period   = "1s"
}

# A holder that thaws goes on announcing until its renewal has timed out.
cell "thaw" {
  on      = kube_vip.lb
  runs    = 3
  warmups = 0

  workload { on_faulted_nodes = false }

  fault "zone_loss" {}

  expect "double_claim" { at_most = "0s" }
}

# A holder whose requests vanish can take longer to give up than a candidate takes to win.
cell "partition" {
  on      = kube_vip.lb
  warmups = 0

  workload { on_faulted_nodes = false }

  fault "api_partition" {}

  expect "double_claim" { at_most = "0s" }
}
