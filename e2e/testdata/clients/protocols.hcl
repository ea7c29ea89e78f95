# Every protocol, on every kind of connection, follows the VIP through a handover.

locals {
  over_tcp = {
    http   = { protocol = "http" }
    https1 = { protocol = "https" }
    https2 = { protocol = "https", http_version = "2" }
    h2c    = { protocol = "h2c" }
    grpc   = { protocol = "grpc" }
    tcp    = { protocol = "tcp" }
  }
  without_pool = {
    ws  = { protocol = "websocket" }
    wss = { protocol = "websocket", tls = true }
    udp = { protocol = "udp" }
    dns = { protocol = "dns" }
  }
  groups = {
    new    = { for name, g in merge(local.over_tcp, local.without_pool) : name => merge(g, { connection = "new" }) }
    pooled = { for name, g in local.over_tcp : name => merge(g, { connection = "pooled" }) }
    held   = { for name, g in merge(local.over_tcp, local.without_pool) : name => merge(g, { connection = "held" }) }
    redis  = { for kind in ["new", "pooled", "held"] : kind => { protocol = "redis", connection = kind } }
  }
}

cell "protocols" {
  for_each = local.groups

  on      = kube_vip.lb
  runs    = 1
  warmups = 0
  seed    = local.seed

  dynamic "clients" {
    for_each = each.value
    content {
      name         = clients.key
      count        = 1
      every        = "100ms"
      protocol     = clients.value.protocol
      connection   = clients.value.connection
      http_version = try(clients.value.http_version, null)
      tls          = try(clients.value.tls, null)
    }
  }

  fault "handover" {}

  expect "holder_changes" {
    at_least = 1
    at_most  = 1
  }

  # The new holder does not know the open connections, so each fails once: up to 8 idle ones, and those in use.
  dynamic "expect" {
    for_each = each.value
    labels   = ["failures"]
    content {
      clients = expect.key
      at_most = expect.value.connection == "pooled" ? 10 : 2
    }
  }
  dynamic "expect" {
    for_each = { for name, g in each.value : name => g if g.connection == "held" && !contains(["udp", "dns"], g.protocol) }
    labels   = ["connections_broken"]
    content {
      clients  = expect.key
      at_least = 1
      at_most  = 1
    }
  }

  # The servers outlive those resets.
  expect "restarts" { at_most = 0 }
  expect "failures_refused" { at_most = 0 }
  expect "failures_status" { at_most = 0 }
}
