# From the repository's root: docker build --file ops/Dockerfile --tag plymill .
# New analyses use Stockfish 17.1. Debian's own (15.1 in bookworm) continues the older analyses.
ARG BASE=python:3.12-slim-bookworm

FROM ${BASE} AS build
ARG EXTRAS="--extra s3 --extra flower"
ENV UV_PROJECT_ENVIRONMENT=/opt/plymill UV_COMPILE_BYTECODE=1 UV_PYTHON_DOWNLOADS=never
# Behind a private certificate authority, add its certificate to the system's in your own BASE.
ENV UV_SYSTEM_CERTS=1
RUN pip install --no-cache-dir uv
WORKDIR /src
COPY pyproject.toml uv.lock ./
RUN uv sync --frozen --no-dev --no-install-project ${EXTRAS}
COPY . .
RUN uv sync --frozen --no-dev --no-editable ${EXTRAS}

# In a stage of its own, with builds for older CPUs too: the image may run on another host.
FROM build AS engines
RUN apt-get update && apt-get install --yes --no-install-recommends g++ make
RUN /opt/plymill/bin/plymill engine install --portable --dir /opt/engines

FROM ${BASE}
RUN apt-get update \
    && apt-get install --yes --no-install-recommends stockfish \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home --home-dir /var/lib/plymill plymill
COPY --from=build /opt/plymill /opt/plymill
COPY --from=engines /opt/engines /opt/engines
ENV PATH=/opt/plymill/bin:$PATH PLYMILL_ENGINE_DIR=/opt/engines
USER 10001
WORKDIR /var/lib/plymill
ENTRYPOINT ["plymill"]
CMD ["--help"]
