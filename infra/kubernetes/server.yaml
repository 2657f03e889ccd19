# The Secret names a PostgreSQL database and an S3 bucket: see docs/stack.md.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: spectrail-server
spec:
  # Logins and the numbering of datasets belong to one process.
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {app: spectrail-server}
  template:
    metadata:
      labels: {app: spectrail-server}
    spec:
      automountServiceAccountToken: false
      # Otherwise each Service would add variables that begin with SPECTRAIL_.
      enableServiceLinks: false
      securityContext: {runAsNonRoot: true, fsGroup: 1000}
      containers:
        - name: server
          image: REGISTRY/spectrail-server
          env:
            - {name: SPECTRAIL_WORKSPACE, value: /home/spectrail/workspace}
            # The policy below lets only the ingress controller in.
            - {name: FORWARDED_ALLOW_IPS, value: "*"}
          envFrom:
            - secretRef: {name: spectrail-server}
          ports:
            - {name: http, containerPort: 8080}
          readinessProbe:
            httpGet: {path: /health, port: http}
          resources:
            requests: {cpu: "1", memory: 4Gi}
          volumeMounts:
            - {name: copy, mountPath: /home/spectrail/workspace}
      volumes:
        - {name: copy, emptyDir: {}}
---
apiVersion: v1
kind: Service
metadata:
  name: spectrail-server
spec:
  selector: {app: spectrail-server}
  ports:
    - {name: http, port: 8080}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: spectrail-server
spec:
  podSelector:
    matchLabels: {app: spectrail-server}
  ingress:
    - from:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: INGRESS_NAMESPACE}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: spectrail-server
spec:
  tls:
    - {hosts: [spectrail.example.org], secretName: spectrail-tls}
  rules:
    - host: spectrail.example.org
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: spectrail-server, port: {name: http}}
