# PostgreSQL -> Debezium -> Kafka -> Gamay, for trying out on one machine. docs/getting-started.md has the steps.
name: gamay-example

services:
  postgres:
    image: postgres:15
    command: [postgres, -c, wal_level=logical]
    environment:
      POSTGRES_DB: shop
      POSTGRES_USER: shop
      POSTGRES_PASSWORD: shop
    volumes:
      - ./shop.sql:/docker-entrypoint-initdb.d/shop.sql:ro
    healthcheck:
      # Over TCP, which the server opens only once shop.sql has run.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, shop]
      interval: 2s
      retries: 60

  kafka:
    image: apache/kafka:4.3.0
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1

  connect:
    image: quay.io/debezium/connect:3.6
    environment:
      BOOTSTRAP_SERVERS: kafka:9092
      GROUP_ID: connect
      CONFIG_STORAGE_TOPIC: connect-config
      OFFSET_STORAGE_TOPIC: connect-offset
      STATUS_STORAGE_TOPIC: connect-status
    restart: on-failure
    depends_on:
      kafka: {condition: service_started}
      postgres: {condition: service_healthy}

  # Registers the connector, and ends.
  connector:
    image: curlimages/curl:8.11.1
    command: >-
      --fail-with-body --silent --show-error --retry 60 --retry-delay 2 --retry-all-errors --request PUT
      --header Content-Type:application/json --data @/connector.json http://connect:8083/connectors/shop/config
    volumes:
      - ./connector.json:/connector.json:ro
    depends_on: [connect]

  gamay:
    build: ../..
    environment:
      GAMAY_CREDENTIALS: user admin admin ${GAMAY_PASSWORD:?choose a password for the user admin}
      # For the commands that are run in the container.
      GAMAY_USER: admin
      GAMAY_PASSWORD: ${GAMAY_PASSWORD}
    ports:
      - 127.0.0.1:9000:9000
      - 127.0.0.1:8099:8099
    volumes:
      - gamay:/data

volumes:
  gamay:
