# Labs that are easy to judge wrongly. Each cell is applied by itself.

variable "election" { default = "global" }
variable "shared" { default = false }
variable "stand_in" {}

cluster "lab" { workers = 2 }

kube_vip "lb" {
  cluster        = cluster.lab
  election       = var.election
  lease_duration = "5s"
  renew_deadline = "3s"
  retry_period   = "1s"
}

cell "replica_on_lost_node" {
  on      = kube_vip.lb
  runs    = 1
  warmups = 0

  clients { count = 1 }
  fault "link_down" {}
  expect "outage" { at_most = "15s" }
  expect "outage" { as_predicted = true }
}

cell "vip_alone" {
  on      = kube_vip.lb
  runs    = 1
  warmups = 0

  workload { on_faulted_nodes = false }
  clients { count = 1 }
  fault "node_reboot" {}
  expect "outage" { at_most = "15s" }
}

cell "drain" {
  for_each = { default = null, spared = false }

  on      = kube_vip.lb
  runs    = 1
  warmups = 0

  workload {
    on_faulted_nodes = each.value
    pre_stop         = "2s"
  }
  clients { count = 1 }
  fault "node_drain" {}
  expect "failures" { at_most = 0 }
}

# The holder gives up, and its kube-proxy serves on those who know its MAC.
cell "vip_gone" {
  on      = kube_vip.lb
  runs    = 1
  warmups = 0

  clients { count = 1 }
  fault "api_stall" { hold = "16s" }
  expect "outage" { at_most = "1s" }
}

# The holder has the address all along, and a new client has to wait for its next announcement.
cell "deaf" {
  on      = kube_vip.lb
  runs    = 1
  warmups = 0

  clients { count = 1 }
  fault "script" {
    hold   = "6s"
    inject = <<-EOT
      nft "add table arp deaf; add chain arp deaf in { type filter hook input priority 0; }; add rule arp deaf in arp daddr ip $VLAB_VIP drop"
    EOT
    undo   = "nft 'add table arp deaf; delete table arp deaf'"
  }
  expect "outage" { at_most = "1s" }
}

cell "flapping" {
  on      = kube_vip.lb
  runs    = 1
  warmups = 0

  clients { count = 1 }
  fault "crash" {
    repeat = 2
    every  = "10s"
  }
  expect "outage" { at_most = "5s" }
}

# The first fault's replica is still stopping, and the second must not wait for it to be replaced twice.
cell "stopping_replica" {
  on      = kube_vip.lb
  runs    = 1
  warmups = 0

  workload { pre_stop = "3s" }
  clients { count = 1 }
  fault "pod_delete" {}
  fault "pod_delete" { after = "2s" }
  expect "outage" { at_most = "5s" }
}

# One connection, to one of four replicas.
cell "pooled" {
  on      = kube_vip.lb
  runs    = 2
  warmups = 0

  workload { replicas = 4 }
  clients {
    count      = 1
    protocol   = "h2c"
    connection = "pooled"
  }
  fault "cannot_serve" { hold = "1s" }
  expect "failures" { at_least = 10 }
}

# Open connections go on, and the holder takes no new one.
cell "no_new_connection" {
  on      = kube_vip.lb
  runs    = 1
  warmups = 0

  clients {
    count      = 1
    connection = "pooled"
    protocol   = "h2c"
  }
  fault "script" {
    hold   = "3s"
    inject = "nft 'add table ip full; add chain ip full in { type filter hook prerouting priority -300; }; add rule ip full in tcp dport 80 tcp flags == syn drop'"
    undo   = "nft 'add table ip full; delete table ip full'"
  }
  expect "outage" { at_most = "1s" }
}

# The API server restarts without the holder, so the takeover comes while vlab's watches reconnect.
cell "api_restart" {
  on      = kube_vip.lb
  runs    = 1
  warmups = 0

  clients { count = 1 }
  fault "script" {
    node   = "control-plane"
    hold   = "30s"
    inject = <<-EOT
      nft "add table ip cut; add chain ip cut in { type filter hook input priority 0; }; add rule ip cut in ip saddr $VLAB_HOLDER_IP tcp dport 6443 drop"
      pkill -KILL -x kube-apiserver
    EOT
    undo   = "nft 'add table ip cut; delete table ip cut'"
  }
  expect "holder_changes" { at_least = 1 }
}

# Another image than the kube_vip's, whichever that is.
image "next" { binary = var.stand_in }

cell "upgrade" {
  on      = kube_vip.lb
  runs    = 1
  warmups = 0

  clients { count = 1 }
  fault "rolling_update" {
    daemonset = "kube-system/kube-vip"
    image     = image.next
    hold      = "1s"
  }
  expect "unclaimed" { at_least = "1ms" }
}

# The second fault takes the only node that could follow, and its undo leaves the first in place.
cell "two_faults" {
  on      = kube_vip.lb
  runs    = 1
  warmups = 0

  workload { on_faulted_nodes = false }
  clients { count = 1 }
  fault "zone_loss" {}
  fault "api_partition" {
    node = "worker"
    hold = "8s"
  }
  expect "outage" { at_least = "8s" }
}

# The pooled clients rest through the reset, and a client that arrives does not.
cell "idle" {
  on      = kube_vip.lb
  runs    = 1
  warmups = 0

  workload { replicas = 1 }
  clients {
    count      = 1
    connection = "pooled"
  }
  fault "idle" { hold = "3s" }
  fault "reset" {
    after = "500ms"
    hold  = "1s"
  }
  expect "outage" { at_most = "100ms" }
}

cell "mistake" {
  on = kube_vip.lb

  clients { count = 1 }
  fault "rolling_update" { deployment = "nowhere/nothing" }
}

# Both replicas end up on the new holder, and under the policy Local no other node may follow it.
cell "no_standby" {
  on      = kube_vip.lb
  runs    = 1
  warmups = 0

  workload { traffic_policy = "Local" }
  clients { count = 1 }
  fault "node_drain" {}
  expect "outage" { at_most = "10s" }
}

# The standby competes, and could not serve. The undo leaves the rule, and the test lifts it.
cell "dead_standby" {
  on      = kube_vip.lb
  runs    = 1
  warmups = 0

  clients { count = 1 }
  fault "script" {
    node   = "worker"
    hold   = "1s"
    inject = "nft 'add table ip dead; add chain ip dead in { type filter hook prerouting priority -300; }; add rule ip dead in tcp dport 80 drop'"
    undo   = "true"
  }
  expect "outage" { at_most = "1s" }
}

# Under the policy Local, only the node with its endpoint can win this Service's Lease.
manifest "other" {
  count = var.shared ? 1 : 0

  cluster = cluster.lab
  yaml    = templatefile("other.yaml.tpl", { vip = kube_vip.lb.address, node = cluster.lab.containers["worker"] })
}

cell "shared_address" {
  on      = kube_vip.lb
  runs    = 1
  warmups = 0

  workload {
    replicas       = 1
    traffic_policy = "Local"
  }
  clients { count = 1 }
  fault "none" { hold = "1s" }
  expect "double_claim" { at_most = "1s" }
}

output "vip" { value = kube_vip.lb.address }
output "control_plane" { value = cluster.lab.containers["control-plane"] }
output "worker" { value = cluster.lab.containers["worker"] }
