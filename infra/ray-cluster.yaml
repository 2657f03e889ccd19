# Ray on machines that you reach by SSH: see docs/stack.md. Fill in the capitals, then:
#   ray up infra/ray-cluster.yaml
cluster_name: spectrail
auth_mode: token

provider:
  type: local
  head_ip: HEAD_ADDRESS
  worker_ips: [WORKER_ADDRESS]

auth:
  ssh_user: USER
  ssh_private_key: ~/.ssh/KEY

docker:
  image: REGISTRY/spectrail-ray-node
  container_name: spectrail-ray-node
  # The launcher copies its own files into the container, which takes root.
  run_options: [--user=root, --init, --env-file=/etc/spectrail/ray-node.env, "--volume=/etc/spectrail/authority.pem:/run/secrets/authority.pem:ro"]

head_start_ray_commands:
  - ray stop
  - ray start --head --port=6379 --dashboard-host=0.0.0.0 --disable-usage-stats --autoscaling-config=~/ray_bootstrap_config.yaml
worker_start_ray_commands:
  - ray stop
  - ray start --address=$RAY_HEAD_IP:6379 --disable-usage-stats
