# Answers questions. Workers share Redis and S3, and no disk.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: threadsheet-worker
spec:
  replicas: 2
  # Releases of different formats must not run together.
  strategy: {type: Recreate}
  selector:
    matchLabels: {app: threadsheet, role: worker}
  template:
    metadata:
      labels: {app: threadsheet, role: worker}
    spec:
      automountServiceAccountToken: false
      # Else a service named "threadsheet" would set THREADSHEET_PORT to an address.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 40
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: threadsheet
          image: threadsheet
          args: [worker]
          envFrom:
            - configMapRef: {name: threadsheet}
            - secretRef: {name: threadsheet}
          ports:
            - {name: http, containerPort: 8080}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
          resources:
            requests: {cpu: "1", memory: 2Gi}
            limits: {memory: 12Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
            - {name: config, mountPath: /config, readOnly: true}
      volumes:
        - name: config
          secret: {secretName: threadsheet-config, optional: true}
        - name: data
          emptyDir: {sizeLimit: 16Gi}
        - name: tmp
          emptyDir: {sizeLimit: 16Gi}
