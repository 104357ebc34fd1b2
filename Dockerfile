ARG PYTHON_IMAGE=python:3.13

FROM ${PYTHON_IMAGE}-slim AS base
# Any company CA beside this file. pyproject.toml only keeps the list from being empty.
COPY pyproject.toml *.crt /usr/local/share/ca-certificates/
RUN update-ca-certificates

# The full image has git, from which the package takes its version and commit.
FROM ${PYTHON_IMAGE} AS build
COPY --from=base /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
ARG PIP_INDEX_URL
ARG EXTRA
ENV PIP_CERT=/etc/ssl/certs/ca-certificates.crt PIP_NO_CACHE_DIR=1
WORKDIR /src
RUN pip install uv==0.14.0 && python -m venv /opt/venv
COPY pyproject.toml uv.lock ./
# Exported for pip, because `uv sync` would fetch the lock's own addresses and ignore a mirror.
RUN uv export --quiet --frozen --no-dev --no-emit-project ${EXTRA:+--extra $EXTRA} -o locked.txt \
    && /opt/venv/bin/pip install --no-deps --require-hashes -r locked.txt
COPY . .
RUN /opt/venv/bin/pip install --no-deps .

FROM base
COPY --from=build /opt/venv /opt/venv
ENV PATH=/opt/venv/bin:$PATH HOME=/tmp
WORKDIR /app
USER 10001:10001
CMD ["confluence-mcp", "gateway"]
