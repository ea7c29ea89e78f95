# It cannot start without the lighter hook, which its name would put later.
apiVersion: batch/v1
kind: Job
metadata:
  name: check
  annotations: {helm.sh/hook: pre-install}
spec:
  backoffLimit: 0
  ttlSecondsAfterFinished: 0
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: check
          image: server
          args: [{{ .Values.check }}]
          envFrom: [{configMapRef: {name: early}}]
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: early
  annotations: {helm.sh/hook: pre-install, helm.sh/hook-weight: "-1"}
data: {PROTOCOL: http}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: spent
  annotations: {helm.sh/hook: pre-install, helm.sh/hook-delete-policy: hook-succeeded}
---
# It changes an object of the release, as a Job that patches a webhook would.
apiVersion: v1
kind: ConfigMap
metadata:
  name: stage
  annotations: {helm.sh/hook: post-install}
data: {stage: installed}
---
apiVersion: v1
kind: Pod
metadata:
  name: late
  annotations: {helm.sh/hook: post-install}
spec:
  restartPolicy: Never
  containers: [{name: late, image: server, args: [help]}]
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: smoke
  annotations: {helm.sh/hook: test}
