# What is installed without `from`. It is fitted to the lab as a user's file is.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: kube-vip
  namespace: kube-system
  labels: {app.kubernetes.io/name: kube-vip}
spec:
  template:
    spec:
      serviceAccountName: kube-vip
      terminationGracePeriodSeconds: 10
      containers:
        - name: kube-vip
          image: kube-vip
          args: [manager]
          securityContext:
            capabilities: {add: [NET_ADMIN, NET_RAW]}
          # The lab sets the others, so a new default in kube-vip cannot change a result.
          env:
            - {name: vip_arp, value: "true"}
            - {name: vip_leaderelection, value: "true"}
            - {name: vip_preserve_on_leadership_loss, value: "false"}
            - {name: debounce_time, value: 0s}
