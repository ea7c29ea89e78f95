apiVersion: v1
kind: ConfigMap
metadata: { name: keepalived, namespace: kube-system }
data:
  # A line that starts with @NAME is for that host, and one with @^NAME for all others.
  keepalived.conf: |
    global_defs {
      vrrp_version 3
    }
    vrrp_instance ipv4 {
      interface eth0
      virtual_router_id 51
      advert_int 1
      @${master} priority 150
      @^${master} priority 100
      virtual_ipaddress {
        ${ipv4}/32
      }
    }
    vrrp_instance ipv6 {
      interface eth0
      virtual_router_id 51
      advert_int 1
      @${master} priority 150
      @^${master} priority 100
      virtual_ipaddress {
        ${ipv6}/128
      }
    }
---
apiVersion: apps/v1
kind: DaemonSet
metadata: { name: keepalived, namespace: kube-system }
spec:
  selector:
    matchLabels: { app: keepalived }
  template:
    metadata:
      labels: { app: keepalived }
    spec:
      hostNetwork: true
      containers:
        - name: keepalived
          image: keepalived
          command: [keepalived, --dont-fork, --log-console, --vrrp]
          securityContext:
            capabilities: { add: [NET_ADMIN, NET_RAW] }
          volumeMounts: [{ name: config, mountPath: /etc/keepalived }]
      volumes: [{ name: config, configMap: { name: keepalived } }]
