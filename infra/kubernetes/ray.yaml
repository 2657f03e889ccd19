# For the KubeRay operator: see docs/stack.md. The Secret holds Ray's token and the settings for S3.
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: spectrail
spec:
  rayVersion: "2.61.0"
  headGroupSpec:
    # Jobs run their driver here, and trials go to the workers.
    rayStartParams: {num-cpus: "0", dashboard-host: 0.0.0.0, disable-usage-stats: "true"}
    template:
      spec:
        containers:
          - name: ray-head
            image: REGISTRY/spectrail-ray-node
            env: &token-on
              - {name: RAY_AUTH_MODE, value: token}
            envFrom: &secrets
              - secretRef: {name: spectrail-ray-node}
            ports:
              - {name: gcs-server, containerPort: 6379}
              - {name: dashboard, containerPort: 8265}
            resources:
              limits: {cpu: "2", memory: 8Gi}
  workerGroupSpecs:
    - groupName: cpu
      replicas: 2
      minReplicas: 0
      maxReplicas: 16
      rayStartParams: {}
      template:
        spec:
          containers:
            - name: ray-worker
              image: REGISTRY/spectrail-ray-node
              env: *token-on
              envFrom: *secrets
              resources:
                limits: {cpu: "8", memory: 16Gi}
    - groupName: gpu
      replicas: 0
      minReplicas: 0
      maxReplicas: 4
      rayStartParams: {}
      template:
        spec:
          containers:
            - name: ray-worker
              image: REGISTRY/spectrail-ray-node
              env: *token-on
              envFrom: *secrets
              resources:
                limits: {cpu: "4", memory: 16Gi, nvidia.com/gpu: "1"}
