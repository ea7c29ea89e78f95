# What do a handover and the loss of the holder's node cost each kind of client, under both traffic policies?
# Each run measures all the kinds at once.

variable "runs" {
  type    = number
  default = 6
}

locals {
  kinds = {
    https     = { protocol = "https" }
    retrying  = { protocol = "https", retries = 3 }
    pool      = { protocol = "https", connection = "pooled" }
    http1     = { protocol = "https", connection = "held" }
    http2     = { protocol = "https", connection = "held", http_version = "2" }
    websocket = { protocol = "websocket", connection = "held" }
    grpc      = { protocol = "grpc", connection = "held" }
    impatient = { protocol = "tcp", connection = "held", tcp_user_timeout = "2s" }
    dns       = { protocol = "dns" }
    flow      = { protocol = "udp", connection = "held" }
  }

  cells = {
    handover_cluster = { fault = "handover", policy = "Cluster" }
    handover_local   = { fault = "handover", policy = "Local" }
    loss_cluster     = { fault = "link_down", policy = "Cluster" }
    loss_local       = { fault = "link_down", policy = "Local" }
  }
}

cluster "lab" {
  workers = 2
}

kube_vip "lb" {
  cluster        = cluster.lab
  election       = "per_service"
  lease_duration = "5s"
  renew_deadline = "3s"
  retry_period   = "1s"
}

cell "cost" {
  for_each = local.cells
  on       = kube_vip.lb
  runs     = var.runs
  warmups  = 0

  workload { traffic_policy = each.value.policy }

  dynamic "clients" {
    for_each = local.kinds
    content {
      name             = clients.key
      count            = 2
      every            = "100ms"
      protocol         = clients.value.protocol
      connection       = try(clients.value.connection, null)
      http_version     = try(clients.value.http_version, null)
      retries          = try(clients.value.retries, null)
      tcp_user_timeout = try(clients.value.tcp_user_timeout, null)
    }
  }

  dynamic "fault" {
    for_each = [each.value.fault]
    labels   = [fault.value]
    content {}
  }
}
