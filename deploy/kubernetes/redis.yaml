# Leave this out of kustomization.yaml if you have a Redis already.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: threadsheet-redis
spec:
  serviceName: threadsheet-redis
  replicas: 1
  selector:
    matchLabels: {app: threadsheet-redis}
  template:
    metadata:
      labels: {app: threadsheet-redis}
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        fsGroup: 999
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: redis
          image: redis:7.4-alpine
          args: [redis-server, --appendonly, "yes", --appendfsync, always, --maxmemory-policy, noeviction]
          ports:
            - {name: redis, containerPort: 6379}
          readinessProbe:
            exec: {command: [redis-cli, ping]}
          resources:
            requests: {cpu: 100m, memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 10Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: threadsheet-redis
spec:
  clusterIP: None
  selector: {app: threadsheet-redis}
  ports:
    - {name: redis, port: 6379}
---
# This Redis has no password, so only Threadsheet's pods may reach it.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: threadsheet-redis
spec:
  podSelector:
    matchLabels: {app: threadsheet-redis}
  ingress:
    - from:
        - podSelector:
            matchLabels: {app: threadsheet}
