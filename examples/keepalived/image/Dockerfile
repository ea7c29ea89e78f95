FROM debian:bookworm-slim
RUN apt-get update && apt-get install -y --no-install-recommends keepalived && rm -rf /var/lib/apt/lists
