# Build from the repository's root: docker build -f infra/Dockerfile -t cairn .
FROM python:3.11-slim-bookworm AS build

ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
# PyTorch's CPU build goes first, or pip would take PyPI's and its gigabytes of CUDA.
RUN python -m venv /opt/cairn \
    && /opt/cairn/bin/pip install --no-deps --index-url https://download.pytorch.org/whl/cpu torch==2.13.0
WORKDIR /src
COPY pyproject.toml README.md LICENSE ./
COPY bots bots
COPY core core
COPY infra infra
COPY workers workers
RUN /opt/cairn/bin/pip install .

FROM python:3.11-slim-bookworm

# The embedded store needs libgomp1. Debian keeps only its current version, so it can't be pinned.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install -y --no-install-recommends libgomp1 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home cairn \
    && install -d -o cairn -g cairn -m 0700 /data /cache
COPY --from=build /opt/cairn /opt/cairn

ENV PATH=/opt/cairn/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    CAIRN_HOME=/data \
    XDG_CACHE_HOME=/cache \
    CAIRN_METRICS_HOST=0.0.0.0 \
    CAIRN_METRICS_PORT=9464
USER 10001
WORKDIR /home/cairn
VOLUME ["/data", "/cache"]
EXPOSE 9464
HEALTHCHECK --interval=30s --timeout=10s --start-period=2m \
    CMD ["python", "-c", "import os, urllib.request as r; r.urlopen(f'http://127.0.0.1:{os.environ[\"CAIRN_METRICS_PORT\"]}/health')"]
ENTRYPOINT ["cairn"]
CMD ["run"]
