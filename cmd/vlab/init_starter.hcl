# How long are clients down when the zone with the virtual IP (VIP) is lost?
#
#   vlab plan      shows what vlab will do, how long that takes, and the outage that it predicts
#   vlab apply     builds the cluster, breaks it under load and judges what the clients saw
#   vlab destroy   removes the cluster and keeps the results

variable "budget" {
  description = "The longest outage that is acceptable."
  type        = string
  default     = "15s"
}

cluster "lab" {
  worker "east" { zone = "east" }
  worker "west" { zone = "west" }
}

kube_vip "lb" {
  cluster = cluster.lab
  holder  = "west" # the node that has the VIP when a run starts

  # Shorter timers move the VIP sooner. They also move it needlessly when the API server is slow.
  lease_duration = "5s"
  renew_deadline = "3s"
  retry_period   = "1s"
}

# A cell is one experiment. vlab runs it several times, and judges each run.
cell "zone_loss" {
  on   = kube_vip.lb
  runs = 3

  # Measure only the VIP's move. Kubernetes would send requests to a pod in the lost zone for about 50 s.
  workload { on_faulted_nodes = false }

  fault "zone_loss" { zone = "west" }

  # takeover ends when another node has won the VIP. outage ends when requests stop failing.
  expect "takeover" { as_predicted = true }
  expect "outage" { at_most = var.budget }
}

output "verdict" {
  value = cell.zone_loss.verdict
}
