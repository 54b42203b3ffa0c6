# From the repository's root: docker build -f deploy/Dockerfile --build-arg VERSION=v1.0.0 -t yclens .
FROM golang:1.26-bookworm AS build
# npm fetches the engine library.
RUN apt-get update && apt-get install -y --no-install-recommends npm
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=dev
RUN scripts/stage.sh /opt/yclens "$VERSION"

# The engine library needs glibc.
FROM debian:bookworm-slim
# git is for `yclens docs sync`, and curl for the health check.
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates curl git \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --home-dir /var/lib/yclens --shell /usr/sbin/nologin yclens \
    && install -d -m 700 -o yclens -g yclens /var/lib/yclens
COPY --from=build /opt/yclens /opt/yclens
ENV PATH=/opt/yclens:$PATH YCLENS_DATA_DIR=/var/lib/yclens YCLENS_LISTEN=0.0.0.0:8080
USER 10001:10001
VOLUME /var/lib/yclens
EXPOSE 8080
HEALTHCHECK --interval=15s --timeout=5s --start-period=60s CMD ["curl", "-fsS", "http://127.0.0.1:8080/readyz"]
ENTRYPOINT ["yclens"]
CMD ["serve"]
