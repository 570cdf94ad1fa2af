# One daemon on SQLite, at http://coppice:8470. It needs the Secret `coppice`, with the key `token`.
# docs/deployment.md has the commands.
apiVersion: v1
kind: Service
metadata:
  name: coppice
spec:
  selector: {app.kubernetes.io/name: coppice}
  ports:
    - {name: http, port: 8470, targetPort: http}
---
# A StatefulSet stops the old pod before it starts the new one, as one SQLite file requires. There is
# no disruption budget, since one for a single pod would block every drain of its machine.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: coppice
spec:
  # A second would have other learners. For more, use cluster.yaml.
  replicas: 1
  serviceName: coppice
  selector:
    matchLabels: {app.kubernetes.io/name: coppice}
  template:
    metadata:
      labels: {app.kubernetes.io/name: coppice}
    spec:
      automountServiceAccountToken: false
      # They would be variables named COPPICE_*, as the daemon's settings are.
      enableServiceLinks: false
      # A stop checkpoints every changed learner. One that is cut short loses nothing.
      terminationGracePeriodSeconds: 120
      securityContext:
        runAsNonRoot: true
        runAsUser: 8470
        runAsGroup: 8470
        fsGroup: 8470
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: coppiced
          image: coppice:0.1.0
          args:
            - --listen=0.0.0.0:8470
            # 75% of the limit below. Change the two together.
            - --memory=1536M
            # With no limit on CPU, it would start one for each core of the machine.
            - --threads=2
          env:
            - {name: COPPICE_DB, value: /data/coppice.db}
            - {name: COPPICE_TOKEN_FILE, value: /etc/coppice/token}
          ports:
            - {name: http, containerPort: 8470}
          resources:
            requests: {cpu: "1", memory: 2Gi}
            limits: {memory: 2Gi}
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 150
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 2
          # Not /readyz: a restart does not bring a lost database back.
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
            - {name: secrets, mountPath: /etc/coppice, readOnly: true}
      volumes:
        - {name: tmp, emptyDir: {}}
        - {name: secrets, secret: {secretName: coppice, defaultMode: 0440}}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        # Block storage: SQLite's locks do not hold on a network file system.
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 10Gi}
