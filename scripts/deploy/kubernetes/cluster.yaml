# Three nodes on a PostgreSQL that you provide, at http://coppice-cluster:8470. They need the Secret
# `coppice-cluster`, with the keys `token` and `pg_service.conf`. docs/deployment.md has the commands.
apiVersion: v1
kind: Service
metadata:
  name: coppice-cluster
spec:
  selector: {app.kubernetes.io/name: coppice-cluster}
  ports:
    - {name: http, port: 8470, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: coppice-cluster
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: coppice-cluster}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: coppice-cluster
spec:
  replicas: 3
  # Time for a new node to be given its slots, before the next old one goes.
  minReadySeconds: 10
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels: {app.kubernetes.io/name: coppice-cluster}
  template:
    metadata:
      labels: {app.kubernetes.io/name: coppice-cluster}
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
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: coppice-cluster}
      containers:
        - name: coppiced
          image: coppice:0.1.0
          args:
            - --listen=0.0.0.0:8470
            # For IPv6, listen on [::] and put the address in brackets.
            - --advertise=http://$(POD_IP):8470
            # 75% of the limit below. Change the two together.
            - --memory=1536M
            # With no limit on CPU, it would start one for each core of the machine.
            - --threads=2
          env:
            - name: POD_IP
              valueFrom:
                fieldRef: {fieldPath: status.podIP}
            # A service file, since libpq ignores a password file that a group can read, and only
            # through its group can this user read a Secret.
            - {name: PGSERVICEFILE, value: /etc/coppice/pg_service.conf}
            - {name: COPPICE_DB, value: "postgresql://?service=coppice"}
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
          # The pod serves on while the Service stops sending it calls. At SIGTERM it then hands
          # its learners to the other nodes.
          lifecycle:
            preStop:
              exec:
                command: [sleep, "5"]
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
        - {name: secrets, secret: {secretName: coppice-cluster, defaultMode: 0440}}
        - {name: data, emptyDir: {}}
