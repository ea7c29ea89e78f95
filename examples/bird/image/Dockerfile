FROM debian:bookworm-slim
RUN apt-get update && apt-get install -y --no-install-recommends bird2 && rm -rf /var/lib/apt/lists && mkdir -p /run/bird
