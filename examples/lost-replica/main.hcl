# How long are clients down when the node that holds the VIP dies with a replica on it? The VIP moves soon, but the
# new holder sends requests to the lost replica until Kubernetes gives up on the node. See docs/guides/lost-node.md.

variable "runs" {
  type    = number
  default = 3
}

cluster "lab" {
  workers = 2
}

kube_vip "lb" {
  cluster        = cluster.lab
  lease_duration = "5s"
  renew_deadline = "3s"
  retry_period   = "1s"
}

cell "node_dies" {
  on      = kube_vip.lb
  runs    = var.runs
  warmups = 0

  fault "link_down" {}

  expect "takeover" { as_predicted = true }
  expect "unclaimed" { as_predicted = true }
  expect "blackout" { as_predicted = true }
  expect "outage" { as_predicted = true }
}
