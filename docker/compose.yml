# Secrets come from docker/.env, which `sh docker/make-env.sh` writes. Every port is bound to loopback.
name: wayfix

x-image: &image
  image: wayfix-local
  pull_policy: build
  build: {context: .., dockerfile: docker/Dockerfile}

services:
  database:
    <<: *image
    restart: unless-stopped
    shm_size: 1gb
    environment:
      POSTGRES_USER: wayfix
      POSTGRES_PASSWORD: ${WAYFIX_PASSWORD:?run sh docker/make-env.sh}
      POSTGRES_INITDB_ARGS: --auth-host=scram-sha-256 --data-checksums --locale=C.UTF-8
    ports: ["127.0.0.1:${WAYFIX_PORT:-5432}:5432"]
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, which stays closed while the image first initialises the database.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=wayfix]
      interval: 5s
      retries: 60

  job:
    <<: *image
    restart: unless-stopped
    init: true
    # As the inbox's owner, so that it can read private evidence and set files aside.
    user: ${WAYFIX_USER:?run sh docker/make-env.sh}
    entrypoint: [sh, -c, "while true; do wayfix run /inbox; sleep ${WAYFIX_EVERY_S:-900}; done"]
    environment:
      WAYFIX_DATABASE_URL: postgresql://wayfix@database/wayfix
      PGPASSWORD: ${WAYFIX_PASSWORD:?run sh docker/make-env.sh}
      # For `wayfix dashboards`.
      WAYFIX_SUPERSET_PASSWORD: ${WAYFIX_SUPERSET_PASSWORD:?run sh docker/make-env.sh}
      WAYFIX_METABASE_PASSWORD: ${WAYFIX_METABASE_PASSWORD:?run sh docker/make-env.sh}
      WAYFIX_MAP_TILES: ${WAYFIX_MAP_TILES:-}
      HOME: /var/lib/wayfix
      USER: wayfix
    volumes: ["./inbox:/inbox", "./state:/var/lib/wayfix"]
    depends_on:
      database: {condition: service_healthy}

  superset:
    profiles: [superset]
    image: wayfix-superset:6.1.0
    pull_policy: build
    build: superset
    restart: unless-stopped
    init: true
    environment:
      SUPERSET_SECRET_KEY: ${SUPERSET_SECRET_KEY:?run sh docker/make-env.sh}
      WAYFIX_SUPERSET_PASSWORD: ${WAYFIX_SUPERSET_PASSWORD:?run sh docker/make-env.sh}
      WAYFIX_MAP_TILES: ${WAYFIX_MAP_TILES:-}
    ports: ["127.0.0.1:${SUPERSET_PORT:-8088}:8088"]
    volumes: ["superset:/var/lib/superset"]
    healthcheck:
      test: [CMD, python, -c, "from urllib.request import urlopen; urlopen('http://127.0.0.1:8088/health')"]
      interval: 5s
      start_period: 10m

  metabase:
    profiles: [metabase]
    image: metabase/metabase:v0.59.4
    restart: unless-stopped
    environment:
      MB_DB_FILE: /metabase-data/metabase.db
      MB_ENCRYPTION_SECRET_KEY: ${METABASE_SECRET_KEY:?run sh docker/make-env.sh}
      MB_ANON_TRACKING_ENABLED: "false"
      MB_CHECK_FOR_UPDATES: "false"
      MB_ENABLE_PUBLIC_SHARING: "false"
      MB_LOAD_SAMPLE_CONTENT: "false"
      # Or it would ask a service on the internet where each new login comes from.
      MB_SEND_EMAIL_ON_FIRST_LOGIN_FROM_NEW_DEVICE: "false"
      # Without tiles of your choice, a path on Metabase itself that has none.
      MB_MAP_TILE_SERVER_URL: ${WAYFIX_MAP_TILES:-/no-tiles}
    ports: ["127.0.0.1:${METABASE_PORT:-3000}:3000"]
    volumes: ["metabase:/metabase-data"]
    healthcheck:
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1:3000/api/health"]
      interval: 5s
      start_period: 10m

volumes:
  database:
  superset:
  metabase:
