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

# When a frozen holder resumes, it keeps announcing the VIP until its attempt to renew the Lease times out.
cell "thaw" {
  on      = kube_vip.lb
  runs    = 3
  warmups = 0

  workload { on_faulted_nodes = false }

  fault "zone_loss" {}

  expect "double_claim" { at_most = "0s" }
}

# A holder that cannot reach the API server may keep the VIP until after another node has won it.
cell "partition" {
  on      = kube_vip.lb
  warmups = 0

  workload { on_faulted_nodes = false }

  fault "api_partition" {}

  expect "double_claim" { at_most = "0s" }
}
