# How long is the API server out of reach when the control plane with its VIP is lost?

variable "runs" {
  type    = number
  default = 6
}

cluster "lab" {
  control_planes = 3
}

kube_vip "api" {
  cluster        = cluster.lab
  mode           = "control_plane"
  lease_duration = "5s"
  renew_deadline = "3s"
  retry_period   = "1s"
}

cell "failover" {
  for_each = toset(["link_down", "handover"])

  on      = kube_vip.api
  runs    = var.runs
  warmups = 0

  # Send few requests, because each costs a TLS handshake and a check of etcd.
  clients {
    count = 1
    every = "50ms"
  }

  dynamic "fault" {
    for_each = [each.key]
    labels   = [fault.value]
    content {}
  }

  expect "takeover" { as_predicted = true }
  expect "outage" { as_predicted = true }
}
