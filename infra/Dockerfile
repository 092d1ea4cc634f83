# From the checkout: docker build --file infra/Dockerfile --tag fissura .
# With --build-arg EXTRAS=cluster it is a node for Ray, with torch, and 3 GB larger.
FROM python:3.11-slim-bookworm

ARG EXTRAS=""
# KubeRay's probes use wget.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends fonts-dejavu-core wget \
    && rm -rf /var/lib/apt/lists/*
COPY . /source
RUN pip install --no-cache-dir --constraint /source/requirements.lock "/source[${EXTRAS}]" \
    && useradd --create-home --uid 1000 fissura \
    && install --directory --owner fissura /data

USER 1000
WORKDIR /home/fissura
ENV FISSURA_HOME=/data
CMD ["fissura", "--help"]
