apiVersion: v1
kind: Service
metadata:
  name: other
  annotations: {kube-vip.io/loadbalancerIPs: "${vip}"}
spec:
  type: LoadBalancer
  externalTrafficPolicy: Local
  ports: [{name: web, port: 9000}]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata:
  name: other
  labels: {kubernetes.io/service-name: other}
addressType: IPv4
ports: [{name: web, port: 9000}]
endpoints: [{addresses: [10.244.0.250], nodeName: "${node}", conditions: {ready: true, serving: true}}]
