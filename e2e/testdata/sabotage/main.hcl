# One plain cell, and an announcer with one defect at a time. The cluster is that of ../verdicts.

variable "stand_in" { type = string }
variable "sabotage" { default = null }

cluster "lab" { workers = 2 }

image "stand_in" { binary = var.stand_in }

kube_vip "lb" {
  cluster        = cluster.lab
  image          = image.stand_in
  env            = var.sabotage == null ? {} : { standin_sabotage = var.sabotage }
  lease_duration = "5s"
  renew_deadline = "3s"
  retry_period   = "1s"
  arp_interval   = "500ms"
}

cell "plain" {
  on      = kube_vip.lb
  runs    = 1
  warmups = 0

  workload { on_faulted_nodes = false }
  clients { count = 1 }
  fault "zone_loss" {}
  expect "outage" { at_most = "12s" }
}

# The second kill meets the kubelet's back-off. Another node wins, and the first keeps the address.
cell "endless_double_claim" {
  on      = kube_vip.lb
  runs    = 1
  warmups = 0

  clients { count = 1 }
  fault "process_kill" {
    repeat = 2
    every  = "4s"
  }
  expect "double_claim" { at_most = "2m" }
}

# leak_address takes two of these faults to show. The first scenario has all three, and with this seed it is a short one.
hunt "lb" {
  on        = kube_vip.lb
  faults    = ["address_removal", "latency", "pod_delete"]
  seed      = 12
  scenarios = 1
  budget    = "15m"

  workload {
    replicas       = 2
    traffic_policy = "Cluster"
  }
}
