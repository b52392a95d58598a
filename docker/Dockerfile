# One image for Prefect, MLflow, the worker and the app. Build it from the project's root.
FROM python:3.14-slim AS wheel
COPY . /source
RUN pip wheel --no-cache-dir --no-deps --wheel-dir /wheel /source

FROM python:3.14-slim
# LightGBM needs OpenMP.
RUN apt-get update \
    && apt-get install -y --no-install-recommends libgomp1 \
    && rm -rf /var/lib/apt/lists/*
COPY --from=wheel /wheel /source/constraints.txt /tmp/install/
RUN pip install --no-cache-dir --constraint /tmp/install/constraints.txt \
    "$(ls /tmp/install/*.whl)[postgres]" \
    && useradd --uid 1000 --create-home cemcast \
    && install -d -o cemcast /plants /artifacts /users

USER 1000
WORKDIR /home/cemcast
COPY prefect.yaml .
CMD ["cemcast", "--help"]
