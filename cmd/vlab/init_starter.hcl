# How long are clients down when the zone that holds the VIP goes dark?
#
#   vlab plan      shows the steps, the time that they take and what the timers predict
#   vlab apply     builds the cluster, breaks it under load and judges what the clients saw
#   vlab destroy   removes the cluster and keeps the results

variable "budget" {
  description = "The longest outage that clients can take."
  type        = string
  default     = "15s"
}

cluster "lab" {
  worker "east" { zone = "east" }
  worker "west" { zone = "west" }
}

kube_vip "lb" {
  cluster = cluster.lab
  holder  = "west" # where the VIP is when a run starts

  # Shorter timers fail over sooner, and also when the API server is only slow.
  lease_duration = "5s"
  renew_deadline = "3s"
  retry_period   = "1s"
}

cell "zone_loss" {
  on   = kube_vip.lb
  runs = 3

  # The failover of the VIP alone. A replica in the lost zone would take about 50 s to leave the Service.
  workload { on_faulted_nodes = false }

  fault "zone_loss" { zone = "west" }

  expect "takeover" { as_predicted = true }
  expect "outage" { at_most = var.budget }
}

output "verdict" {
  value = cell.zone_loss.verdict
}
