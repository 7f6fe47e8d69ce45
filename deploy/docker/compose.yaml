# The team stack. This file validates but has never been run: see docs/deployment.md.
name: anima

x-habitat: &habitat
  build:
    context: ../..
    dockerfile: deploy/docker/Dockerfile
  restart: unless-stopped
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 20s
  networks: [front, stores]
  environment:
    ANIMA_PUBLIC_URL: ${ANIMA_PUBLIC_URL:?Set ANIMA_PUBLIC_URL in .env to the https address of the proxy}
    ANIMA_DATABASE_URL: postgres://anima@postgres:5432/anima
    # Apart from the URL, where some characters would need escaping.
    PGPASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
    ANIMA_EVENTSTORE_URL: esdb://eventstore:2113?tls=false
    ANIMA_KAFKA_BROKERS: kafka:9092
    # Passed on when set. A model can also be chosen in the workbench.
    ANIMA_MODEL:
    ANIMA_MODEL_BASE_URL:
    ANIMA_MODEL_API_KEY:
    ANIMA_MODEL_CONTEXT:
  depends_on:
    postgres: { condition: service_healthy }
    eventstore: { condition: service_healthy }
    kafka: { condition: service_started }

services:
  proxy:
    image: nginx:1.28
    restart: unless-stopped
    ports: ["443:443"]
    networks: [front]
    volumes:
      - ../proxy/anima.conf:/etc/nginx/conf.d/default.conf:ro
      - ./tls:/etc/anima/tls:ro
    # nginx looks the nodes up once, and a replaced container may have another address.
    depends_on:
      habitat-1: { condition: service_healthy, restart: true }
      habitat-2: { condition: service_healthy, restart: true }

  habitat-1:
    <<: *habitat
    hostname: habitat-1
    volumes: ["habitat-1:/data"]

  habitat-2:
    <<: *habitat
    hostname: habitat-2
    volumes: ["habitat-2:/data"]

  postgres:
    image: postgres:17
    restart: unless-stopped
    networks: [stores]
    environment:
      POSTGRES_USER: anima
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, which the server that sets up a new volume does not listen on.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, anima]
      interval: 5s
      retries: 24

  eventstore:
    image: eventstore/eventstore:24.10.0-bookworm-slim
    restart: unless-stopped
    networks: [stores]
    environment:
      EVENTSTORE_CLUSTER_SIZE: "1"
      EVENTSTORE_INSECURE: "true"
      EVENTSTORE_MAX_APPEND_SIZE: "8388608"
    volumes: ["eventstore:/var/lib/eventstore"]
    healthcheck:
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1:2113/health/live"]
      interval: 5s
      retries: 24

  kafka:
    image: apache/kafka:4.4.0
    restart: unless-stopped
    networks: [stores]
    environment:
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: "1"
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes: ["kafka:/var/lib/kafka/data"]

networks:
  front:
  # EventStoreDB and Kafka ask for no password here, so nothing on this network is published.
  stores:
    internal: true

volumes:
  habitat-1:
  habitat-2:
  postgres:
  eventstore:
  kafka:
