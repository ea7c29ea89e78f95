version: "2"

run:
  build-tags: [e2e, browser]
  relative-path-mode: gomod

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gochecknoinits
    - gocritic
    - intrange
    - modernize
    - nilerr
    - noctx
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usetesting

  settings:
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]

    nolintlint:
      require-explanation: true
      require-specific: true

    revive:
      rules:
        - name: context-as-argument
          arguments: [{ allowTypesBefore: "*testing.T,testing.TB" }]
        - name: dot-imports
        - name: error-naming
        - name: error-return
        - name: exported
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: redefines-builtin-id
        - name: superfluous-else
        - name: unreachable-code
        - name: var-naming

    # The architecture. A package is matched by prefix, or exactly with a final $. depguard misses
    # matches when one entry of a list is a prefix of another, so such entries get a rule each.
    depguard:
      rules:
        schema:
          files: ["${base-path}/schema/**"]
          list-mode: lax
          allow: [vlab/internal/mutate, vlab/internal/phrase, vlab/internal/redact, vlab/schema]
          deny:
            - { pkg: vlab/, desc: "imports point one way: cmd, providers, plan, schema" }
        plan:
          files: ["${base-path}/plan/**"]
          list-mode: lax
          allow: [vlab/internal/atomicfile, vlab/internal/mutate, vlab/internal/phrase, vlab/internal/redact, vlab/internal/wait, vlab/plan, vlab/schema]
          deny:
            - { pkg: vlab/, desc: "imports point one way: cmd, providers, plan, schema" }
            - { pkg: k8s.io/, desc: the engine knows nothing of Kubernetes }
            - { pkg: sigs.k8s.io/, desc: the engine knows nothing of Kubernetes }
        internal:
          files: ["${base-path}/internal/**"]
          list-mode: lax
          deny:
            - { pkg: vlab/cmd, desc: &plain "the experiment takes plain values, and knows no block and no command" }
            - { pkg: vlab/providers, desc: *plain }
        balancers:
          files:
            - $all
            - "!${base-path}/internal/predict/*_test.go"
            - "!${base-path}/providers/internal/{kubevip,metallb,reference,vip}/**"
          list-mode: lax
          deny:
            - { pkg: vlab/internal/balancer/, desc: "only its own block knows a load balancer: use the interface" }
        run:
          files: ["${base-path}/internal/run/**"]
          list-mode: lax
          deny:
            - { pkg: vlab/internal/docker, desc: &parts a run reaches the world only through its parts }
            - { pkg: vlab/internal/fleet, desc: *parts }
            - { pkg: vlab/internal/host, desc: *parts }
            - { pkg: vlab/internal/kube, desc: *parts }
            - { pkg: vlab/plan, desc: *parts }
        records-and-judge:
          files: ["${base-path}/internal/{capture,explain,judge,record,stats,timeline,trend}/**"]
          list-mode: lax
          allow: [vlab/internal/agent$, vlab/internal/atomicfile, vlab/internal/explain, vlab/internal/judge, vlab/internal/mutate,
            vlab/internal/phrase, vlab/internal/record, vlab/internal/redact, vlab/internal/stats, vlab/schema]
          deny:
            - { pkg: vlab/, desc: "records and the judge know no load balancer, no fault and no cluster" }
            - { pkg: k8s.io/, desc: records and the judge know nothing of Kubernetes }
        providers:
          files: ["${base-path}/providers/**"]
          list-mode: lax
          deny:
            - { pkg: vlab/cmd, desc: "imports point one way: cmd, providers, plan, schema" }

        search:
          files: ["${base-path}/internal/search/**", "!$test"]
          list-mode: lax
          deny:
            - { pkg: vlab/internal/docker, desc: &chooser a search only chooses the next trial }
            - { pkg: vlab/internal/host, desc: *chooser }
            - { pkg: vlab/internal/kube, desc: *chooser }
            - { pkg: vlab/internal/session, desc: *chooser }
            - { pkg: vlab/plan, desc: *chooser }

        # One rule for each block package: the other block packages may not import it. Only searches are made of cells.
        block-cell:
          files: ["${base-path}/providers/internal/{chart,cluster,image,kubevip,manifest,metallb,router,vip}/**"]
          list-mode: lax
          deny: [{ pkg: vlab/providers/internal/cell$, desc: &blocks block packages never import each other }]
        block-chart:
          files: ["${base-path}/providers/internal/{cell,cluster,hunt,image,kubevip,manifest,metallb,router,tune,vip}/**"]
          list-mode: lax
          deny: [{ pkg: vlab/providers/internal/chart$, desc: *blocks }]
        block-cluster:
          files: ["${base-path}/providers/internal/{cell,chart,hunt,image,kubevip,manifest,metallb,router,tune,vip}/**"]
          list-mode: lax
          deny: [{ pkg: vlab/providers/internal/cluster$, desc: *blocks }]
        block-hunt:
          files: ["${base-path}/providers/internal/{cell,chart,cluster,image,kubevip,manifest,metallb,router,tune,vip}/**"]
          list-mode: lax
          deny: [{ pkg: vlab/providers/internal/hunt$, desc: *blocks }]
        block-image:
          files: ["${base-path}/providers/internal/{cell,chart,cluster,hunt,kubevip,manifest,metallb,router,tune,vip}/**"]
          list-mode: lax
          deny: [{ pkg: vlab/providers/internal/image$, desc: *blocks }]
        block-kubevip:
          files: ["${base-path}/providers/internal/{cell,chart,cluster,hunt,image,manifest,metallb,router,tune,vip}/**"]
          list-mode: lax
          deny: [{ pkg: vlab/providers/internal/kubevip$, desc: *blocks }]
        block-manifest:
          files: ["${base-path}/providers/internal/{cell,chart,cluster,hunt,image,kubevip,metallb,router,tune,vip}/**"]
          list-mode: lax
          deny: [{ pkg: vlab/providers/internal/manifest$, desc: *blocks }]
        block-metallb:
          files: ["${base-path}/providers/internal/{cell,chart,cluster,hunt,image,kubevip,manifest,router,tune,vip}/**"]
          list-mode: lax
          deny: [{ pkg: vlab/providers/internal/metallb$, desc: *blocks }]
        block-router:
          files: ["${base-path}/providers/internal/{cell,chart,cluster,hunt,image,kubevip,manifest,metallb,tune,vip}/**"]
          list-mode: lax
          deny: [{ pkg: vlab/providers/internal/router$, desc: *blocks }]
        block-tune:
          files: ["${base-path}/providers/internal/{cell,chart,cluster,hunt,image,kubevip,manifest,metallb,router,vip}/**"]
          list-mode: lax
          deny: [{ pkg: vlab/providers/internal/tune$, desc: *blocks }]
        block-vip:
          files: ["${base-path}/providers/internal/{cell,chart,cluster,hunt,image,kubevip,manifest,metallb,router,tune}/**"]
          list-mode: lax
          deny: [{ pkg: vlab/providers/internal/vip$, desc: *blocks }]

        client-go:
          files: [$all, "!${base-path}/internal/kube/**", "!${base-path}/hack/standin/**"]
          list-mode: lax
          allow: [k8s.io/client-go/applyconfigurations]
          deny:
            - { pkg: k8s.io/client-go, desc: internal/kube is the only door to Kubernetes }
        kustomize:
          files: [$all, "!${base-path}/providers/internal/userpath/**"]
          list-mode: lax
          deny:
            - { pkg: sigs.k8s.io/kustomize, desc: userpath keeps kustomize off the network and the terminal }
        helm:
          files: [$all, "!${base-path}/internal/helm/**"]
          list-mode: lax
          deny:
            - { pkg: helm.sh/, desc: internal/helm is the only door to Helm }
        helm-weight:
          files: [$all]
          list-mode: lax
          allow: [helm.sh/helm/v4/pkg/chart, helm.sh/helm/v4/pkg/engine, helm.sh/helm/v4/pkg/helmpath, helm.sh/helm/v4/pkg/release/v1,
            helm.sh/helm/v4/pkg/strvals]
          deny:
            - { pkg: helm.sh/, desc: "Helm's other packages link kubectl and more, which slows every command" }
        exec:
          files:
            - $all
            - "!$test"
            - "!${base-path}/{bench,e2e,hack,providers/internal/cluster}/**"
            - "!${base-path}/internal/{agent,docker,gittree,images}/**"
          list-mode: lax
          deny:
            - { pkg: os/exec, desc: "only the agent, cluster, docker, gittree and images packages start programs" }

        # The agent goes into every lab's containers: it stays small and needs only what agent.mod lists.
        agent:
          files: ["${base-path}/internal/agent/**", "${base-path}/cmd/vlab-probe/**", "!$test"]
          list-mode: strict
          allow: [$gostd, vlab/internal/agent, github.com/coder/websocket, golang.org/x/crypto/x509roots/fallback,
            golang.org/x/net/dns/dnsmessage, golang.org/x/sys/unix, google.golang.org/grpc]
        hack:
          files: [$all]
          list-mode: lax
          deny:
            - { pkg: vlab/hack, desc: hack is no part of the product }

  exclusions:
    rules:
      - linters: [errcheck]
        source: '^\s*defer .*\.Close\(\)'

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [vlab]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
