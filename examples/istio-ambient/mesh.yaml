# vlab's own workload runs in the namespace vlab.
apiVersion: v1
kind: Namespace
metadata:
  name: vlab
  labels: { istio.io/dataplane-mode: ambient }
---
apiVersion: v1
kind: Namespace
metadata:
  name: clients
  labels: { istio.io/dataplane-mode: ambient }
---
# Refuse any request that bypasses the mesh.
apiVersion: security.istio.io/v1
kind: PeerAuthentication
metadata: { name: default, namespace: vlab }
spec:
  mtls: { mode: STRICT }
