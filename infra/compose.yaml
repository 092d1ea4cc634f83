# One Linux machine: docker compose --file infra/compose.yaml up --detach
# Every service shares the machine's network and listens on its loopback address alone.
name: fissura

x-service: &service
  network_mode: host
  restart: unless-stopped

x-fissura: &fissura
  <<: *service
  init: true
  build:
    context: ..
    dockerfile: infra/Dockerfile
  environment:
    FISSURA_HOME: ${FISSURA_HOME:-/data}
    # Passed on if they are set, for a home in S3.
    AWS_ACCESS_KEY_ID:
    AWS_SECRET_ACCESS_KEY:
    AWS_ENDPOINT_URL:
  volumes:
    - home:/data

services:
  kafka:
    <<: *service
    image: apache/kafka:4.4.0
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://127.0.0.1:9092,CONTROLLER://127.0.0.1:9095
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://127.0.0.1:9092
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@127.0.0.1:9095
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes:
      - kafka:/var/lib/kafka/data
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, 127.0.0.1:9092, --list]
      interval: 1m
      start_period: 1m

  consumer:
    <<: *fissura
    command: [fissura, stream, run, --kafka, 127.0.0.1:9092]
    depends_on:
      kafka:
        condition: service_healthy

  dashboard:
    <<: *fissura
    command: [fissura, up, --port, "8501", --metrics-port, "9464"]

  prometheus:
    <<: *service
    image: prom/prometheus:v3.5.0
    command:
      - --config.file=/etc/prometheus/prometheus.yml
      - --storage.tsdb.path=/prometheus
      - --web.listen-address=127.0.0.1:9090
    volumes:
      - ./prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./fissura_stack/monitoring/rules.yml:/etc/prometheus/rules.yml:ro
      - prometheus:/prometheus

  alertmanager:
    <<: *service
    image: prom/alertmanager:v0.28.1
    command:
      - --config.file=/etc/alertmanager/alertmanager.yml
      - --storage.path=/alertmanager
      - --web.listen-address=127.0.0.1:9093
      - --cluster.listen-address=
      - --data.retention=1000h
    volumes:
      - ${ALERTMANAGER_CONFIG:-./fissura_stack/monitoring/alertmanager.yml}:/etc/alertmanager/alertmanager.yml:ro
      - alertmanager:/alertmanager

volumes:
  home:
  kafka:
  prometheus:
  alertmanager:
