# From the project's root: docker build -f deploy/Dockerfile -t threadsheet .
FROM python:3.11-slim-bookworm AS build
# "[local]" adds MiniLM embeddings.
ARG EXTRAS=""
WORKDIR /source
COPY pyproject.toml requirements.lock README.md LICENSE ./
COPY bot bot
COPY adapters adapters
RUN python -m venv /opt/threadsheet \
    && /opt/threadsheet/bin/pip install --no-cache-dir --constraint requirements.lock ".${EXTRAS}"

FROM python:3.11-slim-bookworm
# The font lets charts show Chinese, Japanese and Korean. The base image's release decides its version.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends fonts-wqy-microhei \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --home-dir /data --no-create-home threadsheet \
    && install -d -m 700 -o threadsheet -g threadsheet /data
COPY --from=build /opt/threadsheet /opt/threadsheet
ENV PATH=/opt/threadsheet/bin:$PATH \
    THREADSHEET_HOME=/data \
    THREADSHEET_HOST=0.0.0.0
USER 10001
WORKDIR /data
VOLUME /data
ENTRYPOINT ["threadsheet"]
CMD ["serve"]
