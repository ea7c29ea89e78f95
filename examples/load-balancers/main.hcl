# Should we move to MetalLB, or to BGP? This lab applies the same faults to three load balancers, and ranks them.
# See docs/guides/load-balancers.md.
#
#   vlab apply -var metallb=metallb-native.yaml -then-destroy -max-clusters=2

variable "metallb" {
  description = "The path of MetalLB's manifest metallb-native.yaml."
  type        = string
}

variable "runs" {
  type    = number
  default = 6
}

cluster "lab" {
  for_each = toset(["kube_vip", "metallb", "bgp"])

  workers = 2
}

# One node wins a Lease, and announces the VIP by ARP.
kube_vip "arp" {
  cluster = cluster.lab["kube_vip"]

  lease_duration = "5s"
  renew_deadline = "3s"
  retry_period   = "1s"
}

# The speakers watch each other, and one of them answers ARP.
metallb "l2" {
  cluster = cluster.lab["metallb"]
  from    = var.metallb
}

# All nodes advertise the VIP, and a router spreads the connections over them.
router "tor" {
  cluster = cluster.lab["bgp"]
}

kube_vip "bgp" {
  cluster = cluster.lab["bgp"]

  bgp {
    router    = router.tor
    hold_time = "3s"
    keepalive = "1s"
  }
}

locals {
  balancers = { kube_vip = kube_vip.arp, metallb = metallb.l2, bgp = kube_vip.bgp }

  # A node freezes, a node is unplugged, and the load balancer's process dies.
  faults = ["zone_loss", "link_down", "process_kill"]
}

cell "compare" {
  for_each = { for pair in setproduct(local.faults, keys(local.balancers)) : join("/", pair) => pair }

  on      = local.balancers[each.value[1]]
  runs    = var.runs
  warmups = 0

  # Measure only the VIP's move. A replica on the lost node would cost the same behind each load balancer.
  workload { on_faulted_nodes = false }

  dynamic "fault" {
    for_each = [each.value[0]]
    labels   = [fault.value]
    content {}
  }
}
