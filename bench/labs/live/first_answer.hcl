# The other files of this folder join the lab one by one, each with the cell that it is named for.

cluster "lab" {
  workers = 2
}

kube_vip "lb" {
  cluster        = cluster.lab
  lease_duration = "15s"
  renew_deadline = "10s"
  retry_period   = "2s"
}

cell "first_answer" {
  on      = kube_vip.lb
  runs    = 1
  warmups = 0

  clients { timeout = "1s" }

  fault "none" { hold = "1s" }
}

output "cluster_id" {
  value = cluster.lab.id
}
