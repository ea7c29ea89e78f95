# shellcheck shell=bash disable=SC2154 # testbed sources this, and sets the variables
# The test bed's images other than the node's and kube-vip's. Each carries a digest of its recipe as a label.

older_k8s=1.33.4
balancer_image=docker.io/envoyproxy/envoy:v1.36.2 # the name that kind asks for
export TESTBED_NGINX_IMAGE=vlab/nginx:bookworm VLAB_REDIS_IMAGE=vlab/redis:bookworm
export TESTBED_KEEPALIVED_IMAGE=vlab/keepalived:bookworm TESTBED_BIRD_IMAGE=vlab/bird:bookworm TESTBED_HAPROXY_IMAGE=vlab/haproxy:bookworm
export TESTBED_COREDNS_IMAGE=vlab/coredns:conda-forge TESTBED_CLIENTS_IMAGE=vlab/clients:bookworm
export TESTBED_OLDER_NODE_IMAGE=vlab/node:v$older_k8s

# stale TAG RECIPE: whether the image must be built.
stale() {
  [[ $(docker image inspect -f '{{.Config.Labels.recipe}}' "$1" 2>/dev/null) != "$2" ]] && say "building $1"
}

# pack ROOT TAG RECIPE INSTRUCTION...: turn a folder into an image.
pack() {
  local root=$1 tag=$2 changes=(-c "LABEL recipe=$3" -c 'ENV PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin') change
  for change in "${@:4}"; do changes+=(-c "$change"); done
  install -d -m 1777 "$root/tmp"
  chmod 755 "$root"
  tar -C "$root" -c . | docker import "${changes[@]}" - "$tag" >/dev/null
  rm -rf "$root"
}

# unpack ROOT PACKAGES: Debian's packages with a shell and the usual users. Their scripts are not run, which is quicker.
unpack() {
  rm -rf "$1"
  mmdebstrap --quiet --variant=extract --include="$2,dash,coreutils,base-passwd" bookworm "$1" >&2
  rm -rf "$1"/usr/share/{doc,man,locale} "$1"/var/cache "$1"/var/lib/apt
  cp "$1/usr/share/base-passwd/passwd.master" "$1/etc/passwd"
  cp "$1/usr/share/base-passwd/group.master" "$1/etc/group"
}

# borrow ROOT PROGRAM...: the host's programs, with their libraries.
borrow() {
  local program
  for program in "${@:2}"; do
    { echo "$program"; ldd "$program" | grep -o '/[^ ]*'; } | xargs cp -L --parents -t "$1"
  done
}

# kind starts the balancer through bash, and writes its files with a few more programs. The host's own will do.
build_balancer() {
  local root=$dir/balancer-root recipe
  recipe=$({ declare -f pack borrow build_balancer; cat "$dir/bin/envoy-stand-in"; } | digest)
  stale $balancer_image "$recipe" || return 0
  rm -rf "$root"
  install -D "$dir/bin/envoy-stand-in" "$root/usr/local/bin/envoy"
  borrow "$root" /bin/{bash,sh,cat,chmod,cp,mkdir,mv,sleep}
  pack "$root" $balancer_image "$recipe" 'LABEL description="The test bed has no Envoy. This is a stand-in, from hack/balancer."'
}

build_nginx() {
  local root=$dir/nginx-root recipe container
  recipe=$(declare -f pack unpack build_nginx | digest)
  stale $TESTBED_NGINX_IMAGE "$recipe" || return 0
  unpack "$root" nginx
  mkdir -p "$root"/{run,var/log/nginx,var/lib/nginx,var/www/html}
  ln -s ../sites-available/default "$root/etc/nginx/sites-enabled/default"
  cp "$root/usr/share/nginx/html/index.html" "$root/var/www/html/"
  ln -s /dev/stdout "$root/var/log/nginx/access.log"
  ln -s /dev/stderr "$root/var/log/nginx/error.log"
  pack "$root" $TESTBED_NGINX_IMAGE unfinished 'CMD ["nginx", "-g", "daemon off;"]' 'EXPOSE 80'
  # An import cannot set the signal, but a commit keeps a container's.
  container=$(docker create --stop-signal SIGQUIT $TESTBED_NGINX_IMAGE)
  docker commit -c "LABEL recipe=$recipe" "$container" $TESTBED_NGINX_IMAGE >/dev/null
  docker rm "$container" >/dev/null
}

build_redis() {
  local root=$dir/redis-root recipe
  recipe=$({ declare -f pack unpack build_redis; cat "$here/redis-server"; } | digest)
  stale $VLAB_REDIS_IMAGE "$recipe" || return 0
  unpack "$root" redis-server
  install -D "$here/redis-server" "$root/usr/local/bin/redis-server"
  install -d -m 1777 "$root/data"
  pack "$root" $VLAB_REDIS_IMAGE "$recipe" 'ENTRYPOINT ["redis-server"]' 'EXPOSE 6379' 'WORKDIR /data'
}

# conda-forge's build needs the loader.
build_coredns() {
  local root=$dir/coredns-root recipe
  recipe=$({ declare -f pack build_coredns; cat "$dir/conda/bin/coredns"; } | digest)
  stale $TESTBED_COREDNS_IMAGE "$recipe" || return 0
  rm -rf "$root"
  install -D "$dir/conda/bin/coredns" "$root/coredns"
  install -D /lib64/ld-linux-x86-64.so.2 "$root/lib64/ld-linux-x86-64.so.2"
  pack "$root" $TESTBED_COREDNS_IMAGE "$recipe" 'ENTRYPOINT ["/coredns"]'
}

build_clients() {
  local root=$dir/clients-root recipe
  recipe=$(declare -f pack unpack build_clients | digest)
  stale $TESTBED_CLIENTS_IMAGE "$recipe" || return 0
  unpack "$root" bash,curl,bind9-dnsutils
  pack "$root" $TESTBED_CLIENTS_IMAGE "$recipe" 'CMD ["bash"]'
}

# daemon_image TAG PACKAGE FOLDER COMMAND: a daemon in the foreground. FOLDER is for its sockets and PID files.
daemon_image() {
  local root=$dir/$2-root recipe
  recipe=$({ declare -f pack unpack daemon_image; echo "$@"; } | digest)
  stale "$1" "$recipe" || return 0
  unpack "$root" "$2"
  mkdir -p "$root$3"
  pack "$root" "$1" "$recipe" "CMD $4"
}

build_keepalived() { daemon_image $TESTBED_KEEPALIVED_IMAGE keepalived /run '["keepalived", "--dont-fork", "--log-console"]'; }
build_bird() { daemon_image $TESTBED_BIRD_IMAGE bird2 /run/bird '["bird", "-f"]'; }
build_haproxy() { daemon_image $TESTBED_HAPROXY_IMAGE haproxy /run/haproxy '["haproxy", "-db", "-f", "/etc/haproxy/haproxy.cfg"]'; }

check_image_names() {
  local name
  for name; do
    [[ $name =~ ^(nginx|redis|keepalived|bird|haproxy|coredns|clients|older-node)$ ]] ||
      die "there is no image \"$name\": choose among nginx, redis, keepalived, bird, haproxy, coredns, clients and older-node"
  done
}

build_images() {
  local name
  for name; do "build_${name//-/_}"; done
}
