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
      HOME: /var/lib/wayfix
      USER: wayfix
    volumes: ["./inbox:/inbox", "./state:/var/lib/wayfix"]
    depends_on:
      database: {condition: service_healthy}

volumes:
  database:
