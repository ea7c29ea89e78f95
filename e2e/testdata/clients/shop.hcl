# nginx and CoreDNS behind one VIP. The cluster and the kube_vip are those of examples/clients.

variable "nginx" { default = "nginx:1.29" }
variable "coredns" { default = "registry.k8s.io/coredns/coredns:v1.12.1" }
variable "certificates" { description = "The folder with ca.crt, tls.crt and tls.key." }

locals {
  seed = 1713 # its runs wait 0.44 s before the fault
  ca   = file("${var.certificates}/ca.crt")
}

image "nginx" { ref = var.nginx }
image "coredns" { ref = var.coredns }

manifest "shop" {
  cluster = cluster.lab
  images  = { nginx = image.nginx, coredns = image.coredns }
  yaml = templatefile("shop.yaml.tpl", {
    node        = cluster.lab.containers["worker"]
    certificate = base64encode(file("${var.certificates}/tls.crt"))
    key         = base64encode(file("${var.certificates}/tls.key"))
  })
}

cell "shop" {
  for_each = toset(["handover", "link_down", "rolling_update"])

  on      = kube_vip.lb
  runs    = 1
  warmups = 0
  seed    = local.seed

  workload { service = "default/shop:https" }

  dynamic "clients" {
    for_each = merge(
      {
        web   = { connection = "new", version = "1.1" }
        http1 = { connection = "held", version = "1.1" }
        http2 = { connection = "held", version = "2" }
      },
      each.key == "handover" ? { retrying = { connection = "held", version = "1.1", retries = 2 } } : {},
    )
    content {
      name         = clients.key
      count        = 1
      every        = "200ms"
      protocol     = "https"
      server_name  = "shop.example"
      ca           = local.ca
      connection   = clients.value.connection
      http_version = clients.value.version
      retries      = try(clients.value.retries, null)
    }
  }

  dynamic "clients" {
    for_each = { lookup = "new", flow = "held" }
    content {
      name       = clients.key
      count      = 1
      every      = "200ms"
      protocol   = "dns"
      port       = "dns"
      query      = "shop.example"
      connection = clients.value
    }
  }

  dynamic "fault" {
    for_each = [each.key]
    labels   = [fault.value]
    content {}
  }
}

cell "misfit" {
  for_each = {
    plain_text = { protocol = "http" }
    name       = { protocol = "https", ca = local.ca, server_name = "bank.example" }
    path       = { protocol = "https", ca = local.ca, server_name = "shop.example", path = "/missing" }
    datagrams  = { protocol = "udp", send = "hello" }
  }

  on = kube_vip.lb

  workload { service = "default/shop:https" }

  clients {
    count       = 1
    every       = "200ms"
    protocol    = each.value.protocol
    ca          = try(each.value.ca, null)
    server_name = try(each.value.server_name, null)
    path        = try(each.value.path, null)
    send        = try(each.value.send, null)
  }

  fault "handover" {}
}

output "vip" { value = kube_vip.lb.address }
output "control_plane" { value = cluster.lab.containers["control-plane"] }
