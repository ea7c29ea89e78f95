# One set of flags for every go command, so that client-go compiles once, and once more for the race detector.
export CGO_ENABLED := 0
export GOFLAGS := $(filter-out -trimpath,$(shell go env GOFLAGS)) -trimpath

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
GOARCH ?= $(shell go env GOARCH)
PROBE := bin/vlab-probe-linux-$(GOARCH)
ROUTER := bin/vlab-router-linux-$(GOARCH)
BINDIR := $(if $(PREFIX),$(PREFIX)/bin,$(or $(shell go env GOBIN),$(shell go env GOPATH | cut -d: -f1)/bin))

PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
E2E = cd e2e && PATH="$(CURDIR)/bin:$$PATH" ../hack/with-docker ../bin/e2e.test -test.v -seed=$(or $(SEED),0)
E2E_IMAGES := redis nginx keepalived bird haproxy coredns clients
# These packages start no goroutine, so the race detector would only slow their simulations down.
SERIAL := vlab/internal/explain vlab/internal/judge vlab/internal/search/hunt vlab/internal/search/tune vlab/internal/stats vlab/internal/trend
RACE = -race -tags kustomize_disable_go_plugin_support $(filter-out $(SERIAL),$(shell go list ./...))

.PHONY: build install dist test race-build browser picture lint e2e-build e2e-images e2e catalogue sabotage kill bench demo

# The agent and the router run in containers, so they are Linux programs on every host.
build:
	go build -ldflags "-X main.version=$(VERSION)" -o bin/vlab ./cmd/vlab
	GOOS=linux go build -tags grpcnotrace -ldflags="-s -w" -o $(PROBE) ./cmd/vlab-probe
	GOOS=linux go build -tags grpcnotrace -ldflags="-s -w" -o $(ROUTER) ./cmd/vlab-router

# Into Go's bin folder, or PREFIX/bin.
install: build
	mkdir -p "$(BINDIR)"
	install bin/vlab $(PROBE) $(ROUTER) "$(BINDIR)"

# Archives and their checksums, into dist.
dist:
	hack/dist $(VERSION) $(PLATFORMS)

# Everything that needs no cluster. The race detector needs a C compiler, and would pause each vlab of a script for a
# second. It makes the seeded searches and the scripts take minutes, so those run in full without it. lint has go vet.
# Kustomize's Go plugins, which vlab refuses, would call for the slow external linker.
test:
	go test -vet=off ./cmd/vlab ./plan ./schema $(SERIAL)
	CGO_ENABLED=1 GORACE=atexit_sleep_ms=0 go test -short -vet=off $(RACE)

# Compiles what test needs for the race detector, and runs nothing.
race-build:
	CGO_ENABLED=1 go list -deps -test -export $(RACE) >/dev/null

# The HTML report, in Chromium.
browser:
	go test -vet=off -tags browser -run Browser ./cmd/vlab

# The README's picture. Chromium has no sandbox for root. It resolves no name, so nothing leaves the machine.
picture:
	mkdir -p bin && go run ./cmd/vlab report -html -from=internal/judge/testdata/real/kube-vip-arp >bin/report.html
	$(or $(VLAB_TEST_BROWSER),chromium) --headless $(if $(filter 0,$(shell id -u)),--no-sandbox) --host-resolver-rules='MAP * ~NOTFOUND' \
		--disable-background-networking --hide-scrollbars --window-size=1160,1500 --screenshot=docs/report.png bin/report.html

# .golangci.yml sets the tags itself.
lint:
	go vet -tags e2e,browser ./...
	hack/golangci-lint run
	hack/actionlint examples/github-actions/*.yml

# The tests on real clusters are compiled first, because the test bed has no uplink.
e2e-build: build
	GOOS=linux go build -buildvcs=false -ldflags="-s -w" -o bin/vlab-stand-in ./hack/standin
	go test -c -vet=off -tags e2e -o bin/e2e.test ./e2e

# What the test bed needs for e2e, so that it can be made while e2e-build compiles.
e2e-images:
	TESTBED_IMAGES='$(E2E_IMAGES)' hack/testbed/testbed prepare

# RUN=regexp picks tests. Some run only a share of their cases, which the commit picks unless SEED=n does. WHOLE=1 runs all.
e2e: export TESTBED_IMAGES := $(E2E_IMAGES) $(if $(WHOLE),older-node)
e2e: e2e-build
	$(E2E) -test.run='$(value RUN)' $(if $(WHOLE),-whole -test.timeout=4h,-test.timeout=60m)

# Every fault, with its effect and its undo. CELLS=regexp picks some.
catalogue: export TESTBED_IMAGES := nginx older-node
catalogue: e2e-build
	$(E2E) -test.timeout=60m -test.run=TestCatalogue -whole -cells='$(value CELLS)'

# Every defect that the stand-in can be given.
sabotage: e2e-build
	$(E2E) -test.timeout=60m -test.run='^TestSideBySide$$/^verdicts$$/^sabotage$$' -whole

# SIGKILL at all 22 moments. SEED=n repeats an earlier choice of the delays.
kill: e2e-build
	$(E2E) -test.timeout=60m -test.run='^TestSideBySide$$/^kill$$' -whole

# The benchmarks of docs/measurements.md, each beside its peer. RUN=regexp picks some, and SHORT=1 shortens the examples.
bench: export TESTBED_IMAGES := nginx keepalived bird older-node
bench: build
	go build -o bin/bench ./bench
	bin/bench -run='$(value RUN)' $(if $(SHORT),-short)

# Apply examples/quickstart, show the verdict and clean up.
demo: build
	hack/with-docker hack/demo
