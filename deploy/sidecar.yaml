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
            - name: RDMO_RETAIN
              value: 1GiB
          ports:
            - name: metrics
              containerPort: 9464
          # Not /readyz, so that the application can start, and enqueue, while the worker recovers.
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
      containers:
        # Your application goes here. This one prints the records that are pushed to a ring.
        - name: application
          image: rdmo
          imagePullPolicy: IfNotPresent
          command:
            - sh
            - -c
            - rdmo region create events --size 16MiB --ring && exec rdmo tail events --follow --consume
          env:
            - name: RDMO_DIR
              value: /var/lib/rdmo
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {memory: 1Gi}
          securityContext:
            # The worker's user, which works on every volume. Another user needs one that honours fsGroup.
            runAsUser: 10001
            runAsGroup: 10001
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: state, mountPath: /var/lib/rdmo}
  volumeClaimTemplates:
    # A block device with ext4 or XFS, and not a network file system.
    - metadata:
        name: state
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 8Gi}
