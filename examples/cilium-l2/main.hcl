# How long is a Service down when the node that Cilium announces it from is lost?
#
# NEVER APPLIED: this lab has only been planned, against the chart of Cilium 1.20.0. Its bounds are examples,
# not measurements. docs/networks.md says what was tested instead.
#
# Cilium's agent loads BPF programs into the kernel of Docker's machine, and may change its settings. Use a VM.

variable "chart" {
  description = "The chart's archive, from: helm pull cilium --repo https://helm.cilium.io --version 1.20.0"
  type        = string
}

variable "tag" {
  type    = string
  default = "v1.20.0"
}

variable "runs" {
  type    = number
  default = 6
}

locals {
  # Cilium's defaults. Both the chart and vlab's prediction use these values.
  timers = { leaseDuration = "15s", leaseRenewDeadline = "5s", leaseRetryPeriod = "2s" }
}

cluster "lab" {
  name            = "cilium-l2" # so that the plan knows api_host
  workers         = 3
  cni             = "none"
  kube_proxy_mode = "none"
}

image "agent" {
  ref = "quay.io/cilium/cilium:${var.tag}"
}

image "operator" {
  ref = "quay.io/cilium/operator-generic:${var.tag}"
}

chart "cilium" {
  path      = var.chart
  namespace = "kube-system"
  values = {
    ipam                 = { mode = "kubernetes" }
    kubeProxyReplacement = true
    k8sServiceHost       = cluster.lab.api_host
    k8sServicePort       = 6443
    l2announcements      = merge(local.timers, { enabled = true })
    l7Proxy              = false               # avoids pulling Envoy's image
    hubble               = { enabled = false } # its certificates differ in each rendering
  }
}

manifest "cilium" {
  cluster = cluster.lab
  from    = chart.cilium
  images = {
    "quay.io/cilium/cilium"           = image.agent
    "quay.io/cilium/operator-generic" = image.operator
  }
}

vip "l2" {
  cluster = cluster.lab
  pods    = "kube-system/k8s-app=cilium"

  lease          = "kube-system/cilium-l2announce-{namespace}-{service}"
  lease_duration = local.timers.leaseDuration
  renew_deadline = local.timers.leaseRenewDeadline
  retry_period   = local.timers.leaseRetryPeriod

  service {
    type        = "LoadBalancer"
    class       = "io.cilium/l2-announcer"
    annotations = { "lbipam.cilium.io/ips" = "{addresses}" }
  }
}

manifest "announcements" {
  cluster    = cluster.lab
  yaml       = templatefile("${path.module}/announcements.yaml", { address = vip.l2.address })
  depends_on = [manifest.cilium] # its operator makes the CRDs
}

cell "node_loss" {
  on   = vip.l2
  runs = var.runs

  workload { on_faulted_nodes = false }

  fault "zone_loss" {}

  expect "takeover" { as_predicted = true }
  expect "outage" { at_most = "25s" }
}

# Does the kernel go on answering and forwarding while the agent restarts?
cell "agent_kill" {
  on   = vip.l2
  runs = var.runs

  fault "process_kill" {}

  expect "outage" { at_most = "5s" }
}
