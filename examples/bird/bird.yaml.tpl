apiVersion: v1
kind: ConfigMap
metadata: { name: bird, namespace: kube-system }
data:
  bird.conf: |
    log stderr all;
    router id from "eth0";
    protocol device {}
    protocol static {
      ipv4;
      route ${vip}/32 blackhole; # BIRD advertises this route, and does not install it in the kernel
    }
    protocol bgp {
      local as 64513;
      neighbor ${router} as ${asn};
      hold time 3;
      keepalive time 1;
      # By default BIRD stays away for 60 to 300 s after an error.
      error wait time 1, 5;
      connect delay time 1;
      connect retry time 5;
      bfd ${bfd_ms == null ? "off" : "on"};
      ipv4 { import none; export all; };
    }
%{ if bfd_ms != null ~}
    protocol bfd {
      interface "eth0" { interval ${bfd_ms} ms; multiplier 3; };
    }
%{ endif ~}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: { name: bird, namespace: kube-system }
spec:
  selector:
    matchLabels: { app: bird }
  template:
    metadata:
      labels: { app: bird }
    spec:
      hostNetwork: true
      containers:
        - name: bird
          image: bird
          command: [bird, -f]
          securityContext:
            capabilities: { add: [NET_ADMIN, NET_RAW] }
          volumeMounts: [{ name: config, mountPath: /etc/bird }]
      volumes: [{ name: config, configMap: { name: bird } }]
