# n cells on one cluster.

variable "n" {
  type = number
}

cluster "lab" { workers = 2 }

kube_vip "lb" { cluster = cluster.lab }

cell "link_down" {
  count = var.n

  on = kube_vip.lb

  fault "link_down" {}
}

output "n" { value = length(cell.link_down) }
