# Does kube-vip go on advertising a Service by BGP when its traffic policy changes?
# A hunt found that v1.2.3 does not. The cell fails for as long as the bug is there.

variable "runs" {
  type    = number
  default = 3
}

cluster "lab" { workers = 2 }

router "tor" { cluster = cluster.lab }

kube_vip "lb" {
  cluster = cluster.lab

  bgp {
    router    = router.tor
    hold_time = "3s"
    keepalive = "1s"
  }
}

cell "policy_changes" {
  on             = kube_vip.lb
  runs           = var.runs
  warmups        = 0
  check_standbys = true

  clients { count = 1 }

  fault "service_update" {
    patch = "spec: { externalTrafficPolicy: Local }"
    hold  = "2s"
  }

  expect "failed_standbys" { at_most = 0 }
}
