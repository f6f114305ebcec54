# LocalStack and a SPARQL store, for `localstack/stack.sh up --docker PROJECT_DIR`. This file has never been run.
name: ontact

services:
  localstack:
    image: localstack/localstack:2026.03.0
    ports: ["127.0.0.1:${ONTACT_STACK_AWS_PORT:-4566}:4566"]
    environment:
      LOCALSTACK_AUTH_TOKEN: ${LOCALSTACK_AUTH_TOKEN:-}
      DISABLE_EVENTS: "1"
      # The functions run in containers of their own, which must reach the graph and this machine.
      LAMBDA_DOCKER_NETWORK: ontact_default
      LAMBDA_DOCKER_FLAGS: --add-host host.docker.internal:host-gateway
    volumes: ["/var/run/docker.sock:/var/run/docker.sock"]

  # In memory: on disk, Oxigraph doesn't serialise updates.
  graph:
    image: ghcr.io/oxigraph/oxigraph:0.5.13
    command: [serve, --bind, "0.0.0.0:7878"]
    ports: ["127.0.0.1:${ONTACT_STACK_GRAPH_PORT:-7870}:7878"]
