apiVersion: v1
kind: Secret
metadata: {name: shop}
type: kubernetes.io/tls
data:
  tls.crt: ${certificate}
  tls.key: ${key}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: shop}
data:
  nginx.conf: |
    daemon off;
    events {}
    http {
      access_log off;
      keepalive_requests 1000000;
      server {
        listen 8443 ssl http2;
        ssl_protocols TLSv1.2 TLSv1.3;
        ssl_certificate /tls/tls.crt;
        ssl_certificate_key /tls/tls.key;

        # nginx closes idle connections when it stops, which resets one whose request has just arrived. So that chance has
        # no say, HTTP/1.1 is told to close before then. HTTP/2 gets its GOAWAY at the stop.
        location / {
          if (-f /tmp/draining) { rewrite ^ /last last; }
          return 200 "open\n";
        }
        location = /last {
          keepalive_timeout 0;
          return 200 "closing\n";
        }
        location = /missing { return 404; }
      }
    }
  Corefile: |
    example:1053 {
      file /config/zone
    }
  zone: |
    example.      60 IN SOA ns.example. admin.example. 1 60 60 60 60
    shop.example. 60 IN A   192.0.2.7
---
apiVersion: v1
kind: Service
metadata: {name: shop}
spec:
  selector: {app: shop}
  ports:
    - {name: https, port: 443, targetPort: 8443}
    - {name: dns, port: 53, targetPort: 1053, protocol: UDP}
---
# One replica, so that vlab's clients and the witnesses meet the same. Its node is not the holder, so no fault takes it.
apiVersion: apps/v1
kind: Deployment
metadata: {name: shop}
spec:
  replicas: 1
  selector:
    matchLabels: {app: shop}
  template:
    metadata:
      labels: {app: shop}
    spec:
      nodeSelector: {kubernetes.io/hostname: ${node}}
      volumes:
        - {name: config, configMap: {name: shop}}
        - {name: tls, secret: {secretName: shop}}
      containers:
        - name: nginx
          image: nginx
          command: [nginx, -c, /config/nginx.conf]
          volumeMounts: [{name: config, mountPath: /config}, {name: tls, mountPath: /tls}]
          readinessProbe: {tcpSocket: {port: 8443}, periodSeconds: 1, timeoutSeconds: 5}
          lifecycle:
            preStop: {exec: {command: [sh, -c, "sleep 3; touch /tmp/draining; sleep 2"]}}
        # A flow stays with a stopping pod for as long as that is ready, so this one's end stalls it for three probes.
        - name: coredns
          image: coredns
          args: [-conf, /config/Corefile]
          volumeMounts: [{name: config, mountPath: /config}]
          readinessProbe: {tcpSocket: {port: 1053}, periodSeconds: 1, timeoutSeconds: 5}
          lifecycle:
            preStop: {sleep: {seconds: 3}}
