# shellcheck shell=bash disable=SC2154 # testbed sources this, and sets the variables
# The node images, and the images that they hold.

cni_image=vlab.invalid/kindnet-stand-in:testbed # as in default-cni.yaml

make_node_root() {
  docker image inspect vlab/rootfs >/dev/null 2>&1 && return
  mmdebstrap --quiet --variant=apt --dpkgopt='path-exclude=/usr/share/'{man,doc,locale}'/*' --dpkgopt=force-unsafe-io \
    --include=systemd,systemd-sysv,dbus,containerd,runc,iptables,nftables,conntrack,iproute2,ethtool,kmod,procps,containernetworking-plugins,ca-certificates \
    bookworm "$dir/rootfs.tar" >&2
  docker import "$dir/rootfs.tar" vlab/rootfs >/dev/null
  rm "$dir/rootfs.tar"
}

make_proxy_root() {
  local root=$dir/proxy-root tool
  [[ ! -L $root/usr/sbin/ip6tables-restore ]] || return 0 # the last thing made
  rm -rf "$root"
  mmdebstrap --quiet --variant=extract --include=iptables,nftables,conntrack,dash,libc-bin,netbase bookworm "$root" >&2
  rm -rf "$root"/usr/share/{doc,man,locale} "$root"/var/cache "$root"/var/lib/apt
  for tool in ip{,6}tables{,-save,-restore}; do ln -sf xtables-nft-multi "$root/usr/sbin/$tool"; done
}

# wrap IMAGE BIN: write an archive of an image whose entry point is the program of its name, from BIN if it is Kubernetes'
# own. It does not pass through Docker, whose containerd store would compress it for every node to undo.
wrap() (
  local name=${1##*/} work
  name=${name%%:*} work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT
  cd "$work" || exit
  install -d root/usr/local/bin
  install -d -m 1777 root/tmp
  case $name in
    kube-*) cp "$2/$name" root/usr/local/bin ;;
    etcd) cp "$here/etcd" root/usr/local/bin && install -D "$dir/trixie/usr/bin/etcd" root/usr/bin/etcd && borrow root /bin/sh ;;
    *) cp "$(command -v "$name")" root/usr/local/bin ;;
  esac
  if [[ $name == kube-proxy ]]; then
    cp -a "$dir/proxy-root/." root
  else # conda-forge's builds need the loader
    install -D /lib64/ld-linux-x86-64.so.2 root/lib64/ld-linux-x86-64.so.2
  fi
  tar -C root -cf layer.tar .
  jq -n --arg program "/usr/local/bin/$name" --arg layer "sha256:$(sha256sum layer.tar | cut -d' ' -f1)" '{
    os: "linux", architecture: "amd64", rootfs: {type: "layers", diff_ids: [$layer]},
    config: {Entrypoint: [$program], Env: ["PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"]}}' >config.json
  jq -n --arg tag "$1" '[{Config: "config.json", RepoTags: [$tag], Layers: ["layer.tar"]}]' >manifest.json
  tar -c manifest.json config.json layer.tar
)

# install_version CONTAINER VERSION BIN [IMAGE...]: give a container in which containerd runs the programs and the images
# of one version of Kubernetes, and more images.
install_version() {
  local images image
  tar -C "$3" -c kubeadm kubelet kubectl | docker cp - "$1:/usr/bin"
  docker exec "$1" sh -c "printf v$2 >/kind/version"
  images=$("$3/kubeadm" config images list --kubernetes-version "v$2")
  for image in $images "${@:4}"; do
    wrap "$image" "$3" | docker exec -i "$1" ctr -n k8s.io images import --no-unpack - >/dev/null
  done
}

# node_recipe: a digest of what the node image is made from. The image carries it as a label.
node_recipe() {
  {
    declare -f make_node_root make_proxy_root borrow wrap install_version build_node_image
    cat "$dir/bin/kindnet-stand-in"
    cd "$here" || exit
    find etcd pause.c node -type f -exec sha256sum {} + -perm -u+x -print | LC_ALL=C sort
  } | digest
}

build_node_image() {
  local recipe
  recipe=$(node_recipe)
  stale "$node_image" "$recipe" || return 0
  together make_node_root make_proxy_root
  docker rm -f node-build >/dev/null 2>&1 || true
  docker run -d --name node-build --privileged vlab/rootfs sleep infinity >/dev/null
  tar -C "$here/node" --mode=u+w,go=rX -c . | docker cp - node-build:/
  if [[ $engine == sid ]]; then tar -C "$dir/sid/usr/bin" -c containerd containerd-shim-runc-v2 ctr | docker cp - node-build:/usr/bin; fi
  # Start nothing but the journal, containerd and the kubelet: the other units manage a real machine.
  docker exec node-build sh -ec "mkdir -p /etc/kubernetes/manifests
    find /etc/systemd/system /lib/systemd/system -path '*.wants/*' ! -name '*journald*' ! -name 'dbus*' -delete
    systemctl -q mask console-getty.service systemd-remount-fs.service
    systemctl -q enable containerd kubelet"
  # Docker copies /var into a volume for each node. Outside it, all nodes share one copy of the images.
  docker exec node-build sh -ec "mkdir -p /var/lib/containerd /opt/images
    ln -s /opt/images /var/lib/containerd/io.containerd.content.v1.content"
  docker exec -d node-build containerd
  install_version node-build "$k8s" "$dir/conda/bin" $cni_image
  docker commit -c 'ENTRYPOINT ["/usr/local/bin/node-init"]' -c 'CMD []' -c 'ENV container=docker' \
    -c "LABEL recipe=$recipe" node-build "$node_image" >/dev/null
  docker rm -f node-build >/dev/null
  # The next build must not start from the packages of an older recipe.
  docker rmi vlab/rootfs >/dev/null
  rm -rf "$dir/proxy-root"
  docker image prune -f >/dev/null
}

# The node image with the previous minor version's programs and images, so it is confined in the same way.
build_older_node() {
  local bin=$dir/conda-$older_k8s/bin recipe
  recipe=$({ declare -f build_older_node; node_recipe; } | digest)
  stale "$TESTBED_OLDER_NODE_IMAGE" "$recipe" || return 0
  if [[ ! -x $bin/kubeadm ]]; then
    have micromamba || die "micromamba is not on PATH: install it, so that Kubernetes can be had from conda-forge"
    micromamba create -y -q -p "${bin%/bin}" -c conda-forge kubernetes-{server,node,client}="$older_k8s" >&2
  fi
  make_proxy_root
  docker rm -f older-node-build >/dev/null 2>&1 || true
  docker run -d --name older-node-build --privileged --network none --entrypoint containerd "$node_image" >/dev/null
  install_version older-node-build "$older_k8s" "$bin"
  # The newer control plane goes, so that an upgrade has to bring it.
  docker exec older-node-build sh -ec "ctr -n k8s.io images list | awk '\$1 ~ /:v$k8s\$/ { print \$3 }' >/run/newer
    ctr -n k8s.io images list | grep -Ff /run/newer | cut -d' ' -f1 | xargs ctr -n k8s.io images remove --sync" >/dev/null
  docker commit -c 'ENTRYPOINT ["/usr/local/bin/node-init"]' -c 'CMD []' -c "LABEL recipe=$recipe" \
    older-node-build "$TESTBED_OLDER_NODE_IMAGE" >/dev/null
  docker rm -f older-node-build >/dev/null
  rm -rf "$dir/proxy-root"
}
