# The graph of ../many.

variable "clusters" {
  type = number
}

resource "terraform_data" "cluster" {
  count = var.clusters

  input = { workers = 2 }
}

resource "terraform_data" "kube_vip" {
  count = var.clusters

  input = { cluster = terraform_data.cluster[count.index].id }
}

resource "terraform_data" "cell" {
  count = 8 * var.clusters

  input = {
    on     = terraform_data.kube_vip[floor(count.index / 8)].id
    fault  = "zone_loss"
    expect = { outage = { at_most = "30s" } }
  }
}
