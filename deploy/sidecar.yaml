# rdmo as a native sidecar, for Kubernetes 1.29 or later. See docs/deployment.md.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: collector
spec:
  serviceName: collector
  replicas: 1
  selector:
    matchLabels:
      app: collector
  template:
    metadata:
      labels:
        app: collector
    spec:
      automountServiceAccountToken: false
      # The application stops first, and the worker then forces its targets to disk.
      terminationGracePeriodSeconds: 120
      securityContext:
        runAsNonRoot: true
        # This makes most volumes setgid, and open to the pod. A hostPath volume ignores it.
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile:
          type: RuntimeDefault
      initContainers:
        - name: rdmo
          image: rdmo
          imagePullPolicy: IfNotPresent
          restartPolicy: Always
          args: [worker]
          env:
            - name: RDMO_HTTP
              value: 0.0.0.0:9464
            - name: RDMO_RESP
              value: unix:/run/rdmo/resp.sock
            - name: RDMO_RETAIN
              value: 1GiB
          ports:
            - name: metrics
              containerPort: 9464
          # Not /readyz, so that the application can start while the worker recovers.
          startupProbe:
            httpGet: {path: /livez, port: metrics}
            periodSeconds: 1
            failureThreshold: 120
          livenessProbe:
            httpGet: {path: /livez, port: metrics}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 5
            timeoutSeconds: 5
          # No limit on the CPU: a throttled worker holds up every flush.
          resources:
            requests: {cpu: "1", memory: 512Mi}
            limits: {memory: 2Gi}
          securityContext:
            runAsUser: 10001
            runAsGroup: 10001
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: state, mountPath: /var/lib/rdmo}
            - {name: socket, mountPath: /run/rdmo}
      containers:
        # Your application goes here, with any Redis client: see docs/clients.md. This one counts its own heartbeats.
        - name: application
          image: docker.io/library/redis:7
          command:
            - sh
            - -ec
            - |
              trap exit TERM
              worker() { redis-cli -e -s /run/rdmo/resp.sock "$@"; }
              until worker RDMO.CREATE default/heartbeats 8; do sleep 1; done
              number=$(worker RDMO.LAST default/application)
              while true; do
                number=$((number + 1))
                # Under the same number, a second attempt cannot count twice.
                until worker RDMO.ADD default/application "$number" heartbeats 0 1; do sleep 1; done
                sleep 1
              done
          resources:
            requests: {cpu: 10m, memory: 16Mi}
            limits: {memory: 64Mi}
          securityContext:
            # The worker's user, which works on every volume. Another user needs one that honours fsGroup.
            runAsUser: 10001
            runAsGroup: 10001
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: socket, mountPath: /run/rdmo}
      volumes:
        - name: socket
          emptyDir: {}
  volumeClaimTemplates:
    # A block device with ext4 or XFS, and not a network file system.
    - metadata:
        name: state
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 8Gi}
