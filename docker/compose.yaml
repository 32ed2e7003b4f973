# NEO4J_PASSWORD=... docker compose -f docker/compose.yaml up -d neo4j
# NEO4J_PASSWORD=... docker compose -f docker/compose.yaml run --rm yeti-db graph push flu
name: yeti-db

services:
  neo4j:
    image: neo4j:2026.10.2-community
    ports:
      - 127.0.0.1:7474:7474
      - 127.0.0.1:7687:7687
    environment:
      NEO4J_AUTH: neo4j/${NEO4J_PASSWORD:?set NEO4J_PASSWORD to 8 or more characters}
      NEO4J_dbms_usage__report_enabled: "false"
      NEO4J_client_allow__telemetry: "false"
      NEO4J_server_bolt_telemetry_enabled: "false"
      NEO4J_server_fleet__discovery_enabled: "false"
      NEO4J_dbms_fleet__manager_enabled: "false"
      NEO4J_server_http_x__forward_enabled: "false"
      NEO4J_browser_post__connect__cmd: "config autoComplete: false"
      NEO4J_dbms_security_http__static__content__security__policy__header: >-
        default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; base-uri 'none'; object-src 'none';
        frame-ancestors 'none'; connect-src 'self' ws: wss: http://127.0.0.1:*
      NEO4J_server_memory_heap_max__size: 2g
      NEO4J_server_memory_pagecache_size: 1g
    volumes:
      - graph:/data
    healthcheck:
      test: [CMD, wget, --quiet, --spider, http://127.0.0.1:7474]
      interval: 5s
      retries: 30

  yeti-db:
    build:
      context: ..
      dockerfile: docker/Dockerfile
    profiles: [cli]
    user: ${YETI_USER:-1000:1000}
    depends_on:
      neo4j:
        condition: service_healthy
    environment:
      NEO4J_URI: bolt://neo4j:7687
      NEO4J_PASSWORD: ${NEO4J_PASSWORD:?set NEO4J_PASSWORD to 8 or more characters}
    volumes:
      - ${YETI_FOLDER:-${PWD}}:/data

volumes:
  graph:
