# What do clients see while kube-vip is upgraded?

variable "from" {
  type    = string
  default = "ghcr.io/kube-vip/kube-vip:v1.0.4"
}

variable "to" {
  type    = string
  default = "ghcr.io/kube-vip/kube-vip:v1.2.3"
}

variable "runs" {
  type    = number
  default = 6
}

cluster "lab" {
  workers = 2
}

kube_vip "lb" {
  cluster        = cluster.lab
  image          = var.from
  lease_duration = "5s"
  renew_deadline = "3s"
  retry_period   = "1s"
}

cell "upgrade" {
  on      = kube_vip.lb
  runs    = var.runs
  warmups = 0

  # The old image comes back after each run.
  fault "rolling_update" {
    daemonset = "kube-system/kube-vip"
    image     = var.to
  }

  # Clients that know the old holder's MAC address are still served by its kube-proxy. A new client waits for the election.
  expect "outage" { at_most = "1s" }
  expect "unclaimed" { at_most = "10s" }
  expect "holder_changes" { at_most = 2 }
}
