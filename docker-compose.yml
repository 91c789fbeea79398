# There are no default secrets. Make them once, and keep the file:
#
#   (umask 077; cat > .env) <<END
#   POSTGRES_PASSWORD=$(openssl rand -hex 24)
#   SERVICE_PASSWORD=$(openssl rand -hex 24)
#   COUNTERSIGN_MASTER_KEY=$(openssl rand -base64 32)
#   END
#   docker compose up --build
#
# Every other setting goes into the same file, and reaches the service from there.

services:
  # Runs and exits before the service starts, so that only it holds the owner's password.
  migrate:
    build: .
    command: [migrate]
    env_file: &settings [{ path: .env, required: false }]
    environment:
      DATABASE_URL: &service-url postgres://countersign:${SERVICE_PASSWORD:?see the top of docker-compose.yml}@postgres/countersign
      COUNTERSIGN_MIGRATION_URL: postgres://postgres:${POSTGRES_PASSWORD:?see the top of docker-compose.yml}@postgres/countersign
      COUNTERSIGN_MASTER_KEY: &master-key ${COUNTERSIGN_MASTER_KEY:?see the top of docker-compose.yml}
    depends_on:
      postgres: { condition: service_healthy }
    read_only: true
    cap_drop: [ALL]
    security_opt: [no-new-privileges:true]

  countersign:
    build: .
    command: [serve, --host, 0.0.0.0, --contracts, /contract]
    env_file: *settings
    environment:
      DATABASE_URL: *service-url
      COUNTERSIGN_MASTER_KEY: *master-key
      # The owner's password stays out of this container.
      POSTGRES_PASSWORD: ''
      # These may come from the shell as well.
      COUNTERSIGN_PUBLIC_URL:
      COUNTERSIGN_EGRESS:
      COUNTERSIGN_CONSOLE_CLIENT_ID:
      COUNTERSIGN_CONSOLE_SCOPE:
      COUNTERSIGN_CONSOLE_PARAMETERS:
      COUNTERSIGN_ISSUER:
      COUNTERSIGN_AUDIENCE:
      COUNTERSIGN_JWKS_URL:
      COUNTERSIGN_ROLES_CLAIM:
      COUNTERSIGN_USER_CLAIM:
      COUNTERSIGN_HUMAN_CLIENTS:
      OTEL_EXPORTER_OTLP_ENDPOINT:
    ports:
      - 127.0.0.1:8787:8787
    volumes:
      - ./contracts/payments:/contract:ro
      - countersign:/app/.countersign
    depends_on:
      migrate: { condition: service_completed_successfully }
    read_only: true
    # `countersign import` keeps its rows there.
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: [no-new-privileges:true]
    stop_grace_period: 30s
    restart: unless-stopped

  postgres:
    image: postgres:17-bookworm
    # Errors in statements quote values, so they stay out of the server's log.
    command: [postgres, -c, log_min_messages=log, -c, log_min_error_statement=panic]
    environment:
      POSTGRES_DB: countersign
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?see the top of docker-compose.yml}
      SERVICE_PASSWORD: ${SERVICE_PASSWORD:?see the top of docker-compose.yml}
    configs:
      - { source: service-role, target: /docker-entrypoint-initdb.d/service-role.sql }
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP: while the image sets a new database up, it listens on its socket alone.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=postgres]
      interval: 2s
      retries: 30
    restart: unless-stopped

configs:
  # The service's own role owns nothing, so it cannot alter the log.
  service-role:
    content: |
      \getenv password SERVICE_PASSWORD
      CREATE ROLE countersign LOGIN PASSWORD :'password';

volumes:
  countersign:
  postgres:
