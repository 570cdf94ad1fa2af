# docs/deployment.md explains how to run this image. BASE must be Debian 12, or have its packages.
ARG BASE=debian:bookworm-slim

FROM ${BASE} AS build
RUN apt-get update \
    && apt-get install -y --no-install-recommends gcc libc6-dev meson pkg-config \
        libcjson-dev libcsv-dev libcurl4-openssl-dev libmicrohttpd-dev libpq-dev libsqlite3-dev \
        libutf8proc-dev
COPY . /src
RUN meson setup /build /src \
    && ninja -C /build daemon/coppiced client/coppice \
    && ldd /build/daemon/coppiced | grep -q libpq \
    && install -s -D -t /stage /build/daemon/coppiced /build/client/coppice

FROM ${BASE}
LABEL org.opencontainers.image.title="Coppice" \
      org.opencontainers.image.description="A server of online learners"
# Group 0 may write to /data, since an arbitrary user id, as OpenShift gives, runs in that group.
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates curl sqlite3 \
        libcjson1 libcsv3 libcurl4 libmicrohttpd12 libpq5 libsqlite3-0 libutf8proc2 \
    && rm -rf /var/lib/apt/lists/* /var/cache/apt/archives/*.deb \
    && groupadd --gid 8470 coppice \
    && useradd --uid 8470 --gid coppice --home-dir /data --shell /usr/sbin/nologin coppice \
    && install -d -o coppice -g 0 -m 770 /data
COPY --from=build /stage/ /usr/local/bin/
COPY scripts/install/coppice-* /usr/local/bin/

ENV COPPICE_DB=/data/coppice.db COPPICE_LISTEN=0.0.0.0:8470
# By number, so that Kubernetes can tell that it is not root.
USER 8470:8470
WORKDIR /data
VOLUME /data
EXPOSE 8470
HEALTHCHECK --interval=15s --timeout=5s --start-period=30s CMD ["coppice-health"]
STOPSIGNAL SIGTERM
ENTRYPOINT ["coppice-entrypoint"]
