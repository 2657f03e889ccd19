# One model. The Secret holds a reader's passphrase and the clients' token: see docs/stack.md.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: spectrail-inference
spec:
  replicas: 1
  serviceName: spectrail-inference
  selector:
    matchLabels: {app: spectrail-inference}
  template:
    metadata:
      labels: {app: spectrail-inference}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext: {runAsNonRoot: true, fsGroup: 1000}
      containers:
        - name: inference
          image: REGISTRY/spectrail-inference
          args: [NAME@champion]
          env:
            - {name: SPECTRAIL_WORKSPACE, value: "https://spectrail.example.org"}
            - {name: SPECTRAIL_USER, value: inference}
          envFrom:
            - secretRef: {name: spectrail-inference}
          ports:
            - {name: http, containerPort: 8000}
          readinessProbe:
            httpGet: {path: /health, port: http}
          resources:
            requests: {cpu: "1", memory: 1Gi}
          volumeMounts:
            - {name: answers, mountPath: /home/spectrail/.local/share}
  # Each replica's record of what it answered is nowhere else.
  volumeClaimTemplates:
    - metadata: {name: answers}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 10Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: spectrail-inference
spec:
  selector: {app: spectrail-inference}
  ports:
    - {name: http, port: 8000}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: spectrail-inference
spec:
  tls:
    - {hosts: [predict.example.org], secretName: spectrail-tls}
  rules:
    - host: predict.example.org
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: spectrail-inference, port: {name: http}}
