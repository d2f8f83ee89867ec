# Put POSTGRES_PASSWORD in a .env file beside this one, then: docker compose up --build --wait
# It becomes part of a URL, so use letters and digits only: openssl rand -hex 16
services:
  app:
    build: .
    init: true
    restart: unless-stopped
    # Only this machine can connect. Docker's published ports bypass most firewalls.
    ports: ["127.0.0.1:${APP_PORT:-8080}:8080"]
    environment:
      DATABASE_URL: postgres://app:${POSTGRES_PASSWORD}@db:5432/app
      REDIS_URL: redis://redis:6379/0
    depends_on:
      db: {condition: service_healthy}
      redis: {condition: service_healthy}
    read_only: true
    tmpfs: [/tmp]
    volumes: [app-data:/data]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

  db:
    image: postgres:17-alpine
    restart: unless-stopped
    environment:
      POSTGRES_USER: app
      POSTGRES_DB: app
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: [db-data:/var/lib/postgresql/data]
    healthcheck:
      # Over TCP, because the server that first sets up the database listens only on a socket.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, app, -d, app]
      interval: 5s
      timeout: 5s
      retries: 12

  redis:
    image: redis:7.4-alpine
    restart: unless-stopped
    command: [redis-server, --appendonly, "yes"]
    volumes: [redis-data:/data]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s
      timeout: 5s
      retries: 12

volumes:
  app-data:
  db-data:
  redis-data:
