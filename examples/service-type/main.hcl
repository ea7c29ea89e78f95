# Does kube-vip serve a Service again that has been a ClusterIP for a while?
# A hunt found that v1.2.3 does not. The cell fails for as long as the bug is there.

variable "runs" {
  type    = number
  default = 3
}

cluster "lab" { workers = 2 }

kube_vip "lb" {
  cluster        = cluster.lab
  lease_duration = "5s"
  renew_deadline = "3s"
  retry_period   = "1s"
}

cell "type_changes_back" {
  on             = kube_vip.lb
  runs           = var.runs
  warmups        = 0
  check_standbys = true

  clients { count = 1 }

  fault "service_update" {
    patch = "spec: { type: ClusterIP }"
    hold  = "10s"
  }

  expect "failed_standbys" { at_most = 0 }
}
