# What do clients in Istio's ambient mode see of a rollout, a killed or updated ztunnel and a lost istiod?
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
    profile = "ambient"
    global  = { hub = var.hub, tag = var.tag }
    base    = { validationFailurePolicy = "Fail" }
  }
}

cluster "lab" {
  workers = 2
}

image "istio" {
  for_each = toset(["pilot", "install-cni", "ztunnel"])
  ref      = "${var.hub}/${each.key}:${var.tag}-distroless"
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

chart "istio_cni" {
  path      = "${var.istio}/manifests/charts/istio-cni"
  namespace = "istio-system"
  values    = local.values
}

chart "ztunnel" {
  path      = "${var.istio}/manifests/charts/ztunnel"
  namespace = "istio-system"
  values    = local.values
}

manifest "base" {
  cluster = cluster.lab
  from    = chart.base
}

manifest "istiod" {
  cluster    = cluster.lab
  from       = chart.istiod
  images     = { "${var.hub}/pilot" = image.istio["pilot"] }
  depends_on = [manifest.base]
}

manifest "cni" {
  cluster    = cluster.lab
  from       = chart.istio_cni
  images     = { "${var.hub}/install-cni" = image.istio["install-cni"] }
  depends_on = [manifest.istiod]
}

manifest "ztunnel" {
  cluster    = cluster.lab
  from       = chart.ztunnel
  images     = { "${var.hub}/ztunnel" = image.istio["ztunnel"] }
  depends_on = [manifest.cni]
}

manifest "mesh" {
  cluster    = cluster.lab
  files      = ["${path.module}/mesh.yaml"]
  depends_on = [manifest.ztunnel]
}

cell "rollout" {
  on   = cluster.lab
  runs = var.runs

  workload { pre_stop = "2s" }

  clients {
    from      = "pods"
    namespace = "clients"
  }

  fault "rolling_update" {}

  expect "failures" { at_most = 0 }
}

# The node has a client and a replica, and one ztunnel for both.
cell "killed_proxy" {
  on   = cluster.lab
  runs = var.runs

  clients {
    from      = "pods"
    namespace = "clients"
  }

  fault "process_kill" {
    container = "istio-system/istio-proxy"
    node      = "worker"
  }

  expect "outage" { at_most = "10s" }
}

cell "proxy_rollout" {
  on   = cluster.lab
  runs = var.runs

  clients {
    from       = "pods"
    namespace  = "clients"
    connection = "pooled"
  }

  fault "rolling_update" { daemonset = "istio-system/ztunnel" }

  expect "outage" { at_most = "1s" }
}

# Without istiod, no ztunnel learns that a replica has gone, or that a new one has started.
cell "lost_istiod" {
  on   = cluster.lab
  runs = var.runs

  clients {
    from      = "pods"
    namespace = "clients"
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
