# Takes the platforms' events and stores them. Discord allows one gateway connection, so there is one of these.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: threadsheet-events
spec:
  replicas: 1
  # Releases of different formats must not run together.
  strategy: {type: Recreate}
  selector:
    matchLabels: {app: threadsheet, role: events}
  template:
    metadata:
      labels: {app: threadsheet, role: events}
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
          args: [serve, --no-worker]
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
            requests: {cpu: 100m, memory: 512Mi}
            limits: {memory: 1Gi}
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
          emptyDir: {sizeLimit: 1Gi}
        - name: tmp
          emptyDir: {sizeLimit: 1Gi}
---
# For Slack over HTTP, point an ingress at /slack/events only.
apiVersion: v1
kind: Service
metadata:
  name: threadsheet-events
spec:
  selector: {app: threadsheet, role: events}
  ports:
    - {name: http, port: 80, targetPort: http}
