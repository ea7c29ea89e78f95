# What do clients in Istio's sidecar mode see of a rollout, a killed proxy and a lost istiod?
#
# NEVER APPLIED: this lab has only been planned, against the charts of Istio 1.30.3. Its bounds are examples,
# not measurements. docs/mesh.md says what was tested instead.

variable "istio" {
  description = "The folder of an unpacked Istio release, which has manifests/charts."
  type        = string
}

variable "hub" {
  type    = string
  default = "registry.istio.io/release"
}

variable "tag" {
  type    = string
  default = "1.30.3"
}

variable "runs" {
  type    = number
  default = 6
}

locals {
  # istiod changes its webhooks' policy from Ignore to Fail. Set Fail here, or every plan would report an outside edit.
  values = {
    global = { hub = var.hub, tag = var.tag }
    base   = { validationFailurePolicy = "Fail" }
  }
}

cluster "lab" {
  workers = 2
}

image "pilot" {
  ref = "${var.hub}/pilot:${var.tag}"
}

image "proxy" {
  ref = "${var.hub}/proxyv2:${var.tag}"
}

chart "base" {
  path      = "${var.istio}/manifests/charts/base"
  namespace = "istio-system"
  values    = local.values
}

chart "istiod" {
  path      = "${var.istio}/manifests/charts/istio-control/istio-discovery"
  namespace = "istio-system"
  values    = [local.values, { autoscaleEnabled = false }] # kind has no metrics server
}

manifest "base" {
  cluster = cluster.lab
  from    = chart.base
}

manifest "istiod" {
  cluster    = cluster.lab
  from       = chart.istiod
  depends_on = [manifest.base]

  images = { "${var.hub}/pilot" = image.pilot }
  # No manifest names the proxy's image. istiod's webhook adds it to pods.
  injected_images = { (image.proxy.ref) = image.proxy }
}

manifest "mesh" {
  cluster    = cluster.lab
  files      = ["${path.module}/mesh.yaml"]
  depends_on = [manifest.istiod]
}

cell "rollout" {
  on   = cluster.lab
  runs = var.runs

  workload { sidecar = "istio-proxy" }

  clients {
    from      = "pods"
    namespace = "clients"
    sidecar   = "istio-proxy"
  }

  fault "rolling_update" {}

  expect "failures" { at_most = 0 }
}

cell "killed_proxy" {
  for_each = { of_a_replica = "istio-proxy", of_the_clients = "clients/istio-proxy" }
  on       = cluster.lab
  runs     = var.runs

  workload { sidecar = "istio-proxy" }

  clients {
    from      = "pods"
    namespace = "clients"
    sidecar   = "istio-proxy"
  }

  fault "process_kill" { container = each.value }

  expect "outage" { at_most = "10s" }
}

# Without istiod, no proxy learns that a replica has gone, and no new replica is admitted.
cell "lost_istiod" {
  on   = cluster.lab
  runs = var.runs

  workload { sidecar = "istio-proxy" }

  clients {
    from      = "pods"
    namespace = "clients"
    sidecar   = "istio-proxy"
  }

  fault "process_freeze" {
    container = "istio-system/discovery"
    hold      = "30s"
  }

  fault "pod_delete" {
    after = "5s"
    hold  = "1m" # time for the replacement pod to start
  }

  expect "outage" { at_most = "5s" }
}
