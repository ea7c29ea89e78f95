# Does the VIP survive a second fault while the first is still in place?

variable "runs" {
  type    = number
  default = 6
}

cluster "lab" {
  workers = 4
}

kube_vip "lb" {
  cluster        = cluster.lab
  nodes          = ["worker", "worker2", "worker3"]
  lease_duration = "5s"
  renew_deadline = "3s"
  retry_period   = "1s"
}

# Unplug the holder. Then unplug the new holder, one second after it took over.
cell "successor" {
  on      = kube_vip.lb
  runs    = var.runs
  warmups = 0

  # The replicas stay off every node that a fault may hit, which leaves worker4.
  workload { on_faulted_nodes = false }

  fault "link_down" {}

  fault "link_down" {
    when  = "takeover"
    after = "1s"
  }

  expect "holder_changes" { at_least = 2 }
  expect "outage" { at_most = "30s" }
}

# No node can take over while etcd is frozen, so the outage lasts at least as long as the freeze.
cell "no_etcd" {
  on      = kube_vip.lb
  runs    = var.runs
  warmups = 0

  workload { on_faulted_nodes = false }

  fault "link_down" {}

  fault "process_freeze" {
    process = "etcd"
    after   = "1s"
    hold    = "8s"
  }

  expect "takeover" { at_least = "9s" }
}

# Two faults in sequence. The holder hands over. Once clients have recovered, the new holder loses the address.
cell "in_sequence" {
  on      = kube_vip.lb
  runs    = var.runs
  warmups = 0

  fault "handover" { hold = "5s" }

  fault "address_removal" { when = "recovered" }

  expect "holder_changes" { at_most = 1 }
  expect "unclaimed" { at_most = "4s" }
}
