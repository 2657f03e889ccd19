# The team stack on one machine: see docs/stack.md. First run: python3 infra/make_secrets.py HOST
name: spectrail

x-kept: &kept
  restart: unless-stopped

services:
  postgres:
    <<: *kept
    image: postgres:15
    env_file: [secrets/postgres.env]
    environment: {POSTGRES_USER: spectrail}
    volumes: ["postgres:/var/lib/postgresql/data"]
    networks: [stores]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1]
      interval: 5s
      retries: 24

  s3:
    <<: *kept
    image: chrislusf/seaweedfs:4.18
    # Only the gateway asks for a key, so the other parts stay on the container's loopback.
    command:
      - server
      - -s3
      - -s3.config=/run/secrets/s3.json
      - -s3.ip.bind=0.0.0.0
      - -s3.port.iceberg=0
      - -ip=127.0.0.1
      - -ip.bind=127.0.0.1
      - -master.telemetry=false
      - -master.peers=none
      - -master.volumePreallocate=false
    stop_grace_period: 1m
    secrets: [s3.json]
    volumes: ["s3:/data"]
    networks: [stores]
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8333/healthz"]
      interval: 5s
      retries: 24

  buckets:
    image: chrislusf/seaweedfs:4.18
    entrypoint: [sh, -c, weed shell -master=127.0.0.1:9333 < /buckets.txt]
    volumes: ["./buckets.txt:/buckets.txt:ro"]
    network_mode: service:s3
    depends_on:
      s3: {condition: service_healthy}

  server:
    <<: *kept
    image: spectrail-server
    build: {context: .., dockerfile: services/server/Dockerfile}
    init: true
    env_file: [../services/server/settings.env, secrets/server.env]
    # Only the proxy and the stores share its network.
    environment: {FORWARDED_ALLOW_IPS: "*"}
    volumes: ["server:/home/spectrail/workspace"]
    networks: [stores]
    depends_on:
      postgres: {condition: service_healthy}
      buckets: {condition: service_completed_successfully}

  proxy:
    <<: *kept
    image: caddy:2.11
    working_dir: /run/secrets
    secrets: [certificate.pem, key.pem]
    volumes: ["./Caddyfile:/etc/caddy/Caddyfile:ro"]
    networks: [front, stores]
    ports: ["${STACK_BIND:-127.0.0.1}:8443-8445:8443-8445"]

  inference:
    <<: *kept
    profiles: [inference]
    image: spectrail-inference
    build: {context: .., dockerfile: services/inference/Dockerfile}
    command: ["${STACK_MODEL:-NAME@champion}"]
    env_file: [../services/inference/settings.env, secrets/inference.env]
    secrets: [authority.pem]
    volumes: ["inference:/home/spectrail/.local/share"]
    networks: [front]
    depends_on:
      server: {condition: service_healthy}
      proxy: {condition: service_started}

  ray-head:
    <<: *kept
    image: spectrail-ray-node
    build: {context: .., dockerfile: services/ray-node/Dockerfile}
    # Ray's nodes and drivers connect to each other on many ports, in both directions.
    network_mode: host
    init: true
    shm_size: 4gb
    env_file: [../services/ray-node/settings.env, secrets/ray-node.env]
    environment:
      AWS_ENDPOINT_URL: https://${STACK_HOST:-127.0.0.1}:8445
    secrets: [authority.pem]
    profiles: [ray]
    command: [spectrail, cluster, start, --host, "${STACK_HOST:-127.0.0.1}"]

networks:
  front: {}
  stores: {internal: true}

volumes:
  postgres: {}
  s3: {}
  server: {}
  inference: {}

secrets:
  authority.pem: {file: secrets/authority.pem}
  certificate.pem: {file: secrets/certificate.pem}
  key.pem: {file: secrets/key.pem}
  s3.json: {file: secrets/s3.json}
