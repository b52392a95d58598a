# The deployments of `cemcast serve`, for a work pool. See docs/engineering/servers.md.
#   prefect work-pool create cemcast --type process
#   CEMCAST_WORKSPACE=/srv/plants/north prefect deploy --all
name: cemcast

# Reads the plant's name and schedules from its cemcast.toml.
build:
  - cemcast.deployments.plan.describe_plant:
      id: plant
push: []
pull: [] # the workers have cemcast installed

deployments:
  - name: "nightly-{{ plant.name }}"
    entrypoint: cemcast.flows.nightly.nightly
    work_pool: &pool
      name: cemcast
    parameters:
      plant: "{{ plant.folder }}"
    schedules:
      - cron: "{{ plant.nightly }}"
        timezone: "{{ plant.timezone }}"

  - name: "weekly-{{ plant.name }}"
    entrypoint: cemcast.flows.retrain.retrain
    work_pool: *pool
    parameters:
      plant: "{{ plant.folder }}"
    schedules:
      - cron: "{{ plant.weekly }}"
        timezone: "{{ plant.timezone }}"

  - name: "drift-{{ plant.name }}"
    entrypoint: cemcast.flows.retrain.retrain
    work_pool: *pool
    parameters:
      plant: "{{ plant.folder }}"
      only_due: true
    triggers:
      - type: event
        name: "drift-{{ plant.name }}"
        expect: [cemcast.drift.detected]
        match:
          prefect.resource.id: "cemcast.plant.{{ plant.name }}"
        parameters:
          as_of:
            __prefect_kind: json
            value:
              __prefect_kind: jinja
              template: "{{ event.payload.as_of | tojson }}"
