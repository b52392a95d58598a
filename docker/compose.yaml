# PostgreSQL, Prefect, MLflow, a worker and the app. See docs/engineering/servers.md.
# It needs Compose 2.24 or later. In docker/.env, put each password in 'single quotes',
# or Compose reads a $ in it as the start of a variable.
name: cemcast

x-cemcast: &cemcast
  build:
    context: ..
    dockerfile: docker/Dockerfile
  init: true
  restart: unless-stopped

x-nothing-leaves: &nothing-leaves
  DO_NOT_TRACK: "1"
  PREFECT_SERVER_ANALYTICS_ENABLED: "false"
  PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY: "false"
  MLFLOW_DISABLE_TELEMETRY: "true"
  MLFLOW_MODEL_CATALOG_URI: ""

x-waiting: &waiting
  interval: 10s
  start_period: 3m

services:
  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: cemcast
      POSTGRES_PASSWORD: &database-password ${POSTGRES_PASSWORD:?choose one, in docker/.env}
    volumes:
      - postgres:/var/lib/postgresql/data
      - ./databases.sql:/docker-entrypoint-initdb.d/databases.sql:ro
    healthcheck:
      <<: *waiting
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, cemcast]

  prefect:
    <<: *cemcast
    command: prefect server start --host 0.0.0.0 --port 4200
    environment:
      <<: *nothing-leaves
      PGPASSWORD: *database-password
      PREFECT_SERVER_DATABASE_CONNECTION_URL: postgresql+asyncpg://cemcast@postgres:5432/prefect
      PREFECT_SERVER_API_AUTH_STRING: &prefect-login cemcast:${PREFECT_PASSWORD:?choose one, in docker/.env}
      PREFECT_SERVER_CORS_ALLOWED_ORIGINS: http://127.0.0.1:4200
      PREFECT_SERVER_UI_API_URL: /api
      PREFECT_SERVER_UI_STATIC_DIRECTORY: /home/cemcast/prefect-ui
      PREFECT_SERVER_SERVICES_DB_VACUUM_ENABLED: events,flow_runs
    ports: ["127.0.0.1:4200:4200"]
    depends_on:
      postgres: {condition: service_healthy}
    healthcheck:
      <<: *waiting
      test: [CMD, python, -c, "import httpx; httpx.get('http://127.0.0.1:4200/api/health').raise_for_status()"]

  mlflow:
    <<: *cemcast
    command:
      - sh
      - -ec
      - >-
        store=postgresql+psycopg://cemcast@postgres:5432/mlflow;
        python -m cemcast.deployments.servers.mlflow_upgrade $$store;
        exec mlflow server --host 0.0.0.0 --port 5000 --workers 1
        --backend-store-uri $$store
        --artifacts-destination /artifacts
        --allowed-hosts mlflow:5000,127.0.0.1:5000,localhost:5000
    environment:
      <<: *nothing-leaves
      PGPASSWORD: *database-password
      MLFLOW_SERVER_ENABLE_JOB_EXECUTION: "false"
    volumes: ["artifacts:/artifacts"]
    ports: ["127.0.0.1:5000:5000"]
    depends_on:
      postgres: {condition: service_healthy}
    healthcheck:
      <<: *waiting
      test: [CMD, python, -c, "import httpx; httpx.get('http://127.0.0.1:5000/health').raise_for_status()"]

  worker:
    <<: *cemcast
    command: prefect worker start --pool cemcast --type process --limit 2
    env_file: &secrets
      - path: worker.env # CEMCAST_NOTIFY, CEMCAST_APP_TOKEN, and the addresses of any LIMS
        required: false
    environment: &running-flows
      <<: *nothing-leaves
      PREFECT_API_URL: http://prefect:4200/api
      PREFECT_API_AUTH_STRING: *prefect-login
      CEMCAST_MLFLOW: http://mlflow:5000
      TZ: ${TZ:?name the plants' time zone, such as Europe/Istanbul, in docker/.env}
    volumes:
      - &plants ${PLANTS:?name the folder that holds the workspaces, in docker/.env}:/plants
    depends_on: &servers
      prefect: {condition: service_healthy}
      mlflow: {condition: service_healthy}

  # Its proxy is Docker's own, which only this computer can reach. Put one with TLS before that.
  app:
    <<: *cemcast
    command:
      - sh
      - -ec
      - >-
        set -- /plants/*/;
        [ -d "$$1" ] || set -- /plants/plant;
        exec cemcast app "$$@" --host 0.0.0.0 --port 8000 --users /users/users.toml
        --url ${APP_URL:-http://127.0.0.1:8000} --proxy '*'
        --mlflow-url http://127.0.0.1:5000 --prefect-url http://127.0.0.1:4200
    env_file: *secrets
    environment: *running-flows
    volumes: [*plants, "users:/users"]
    ports: ["127.0.0.1:8000:8000"]
    depends_on: *servers

volumes:
  users:
  postgres:
  artifacts:
