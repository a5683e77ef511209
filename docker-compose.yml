# Usher with Redis and MySQL. Operate it with: docker compose exec usher usher room set sale
name: usher

services:
  usher:
    build: .
    restart: unless-stopped
    stop_grace_period: 30s
    ports: ["127.0.0.1:8080:8080"]
    environment:
      USHER_REDIS: redis://redis:6379
      USHER_DB: mysql://usher:${MYSQL_PASSWORD:-usher}@mysql:3306/usher
    volumes: ["usher:/data"]
    depends_on:
      redis: {condition: service_healthy}
      mysql: {condition: service_healthy}

  redis:
    image: redis:7.4
    restart: unless-stopped
    command: [redis-server, --appendonly, "yes", --appendfsync, always, --maxmemory-policy, noeviction]
    volumes: ["redis:/data"]
    healthcheck:
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]
      interval: 2s
      retries: 30

  mysql:
    image: mysql:8.4
    restart: unless-stopped
    environment:
      MYSQL_DATABASE: usher
      MYSQL_USER: usher
      MYSQL_PASSWORD: ${MYSQL_PASSWORD:-usher}
      MYSQL_RANDOM_ROOT_PASSWORD: "yes"
    volumes: ["mysql:/var/lib/mysql"]
    healthcheck:
      # Over TCP, since the server that initialises the volume listens only on its socket.
      test: [CMD, mysqladmin, ping, --host=127.0.0.1]
      interval: 2s
      retries: 60

volumes:
  usher:
  redis:
  mysql:
