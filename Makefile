# Needs only Go, make and, for the race detector, a C compiler: internal/testenv/toolbox provides every other tool.

# One setting everywhere lets the tools, the tests and the binary share compiled packages.
export CGO_ENABLED := 0

TOOL := go run ./internal/testenv/cmd/tool

# Go's test cache cannot see the programs that a test builds and runs, hence the count. lint runs vet.
GO_TEST := go test -count 1 -vet off -p 3 -parallel 4 -timeout 60m

# Comparing checksums, rather than asking git, lets verify work in a dirty tree.
CHECKSUMS := find . \( -name .git -o -path ./bin -o -path ./dist \) -prune -o -type f -exec cksum {} + | sort -k 3

# docs/install.md explains these.
VERSION ?= $(shell git describe --tags --match 'v[0-9]*' --dirty 2>/dev/null || echo v0.0.0-dev)
PLATFORMS ?= linux/amd64,linux/arm64,darwin/amd64,darwin/arm64,windows/amd64
IMAGE_PLATFORMS ?= linux/amd64,linux/arm64
IMAGE_REPO ?=
RELEASE_URL ?= https://keeper.invalid/$(VERSION)
BUILD_FLAGS ?= -trimpath
DIST ?= dist

.DEFAULT_GOAL := help
.PHONY: help build test test-full test-race test-short test-upgrade compat soak soak-memory bench test-pulumi lint generate verify dist image demo demo-up

# verify would blame the generators for whatever another target wrote meanwhile.
.NOTPARALLEL:

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-12s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build bin/keeper, with the links that make it kubectl keeper
	go build -o bin/keeper ./cmd/keeper
	ln -sf keeper bin/kubectl-keeper
	ln -sf keeper bin/kubectl_complete-keeper

# These suites spend the most time waiting, so they start first and the others fill the gaps.
SLOWEST := ./test/faults ./test/envtest ./test/fleet ./test/helmop ./test/flux

# The tools come first so that building them does not count against the timeout.
test: test-race ## Run the unit tests and the scenarios, on control planes of their own
	$(TOOL) >/dev/null
	KEEPER_RACE=busiest $(GO_TEST) $(SLOWEST) ./...
	@[ "$$KEEPER_FULL" = 1 ] || echo 'Skipped, and run by make test-full: the second Helm and the control of most scenarios, most crash points and random rounds, and other repeats.'

test-full: ## Run every test, with the repeats and long runs that test leaves out
	KEEPER_FULL=1 $(MAKE) --no-print-directory test

# The detector needs cgo, and so a C compiler. It has everything compiled a second time, so it gets only the packages that start goroutines.
RACED := ./adapters/fleet ./adapters/flux/checkout $(addprefix ./internal/,cluster/... controller fanout kinds metrics policy preview audit testenv)
test-race: ## Run the unit tests of the concurrent packages under the race detector; part of test
	CGO_ENABLED=1 $(GO_TEST) -race -short $(RACED)

SEQUENCES ?= 1000
SEED ?= $(shell date +%s)
soak: ## Run SEQUENCES random sequences under faults, from SEED
	go test ./test/faults -v -count 1 -timeout 0 -run RandomSequences -sequences $(SEQUENCES) -seed $(SEED)

soak-memory: ## Run SEQUENCES random sequences on a cluster in memory, from SEED
	go test ./internal/controller -v -count 1 -vet off -timeout 0 -run RandomSequencesInMemory -sequences $(SEQUENCES) -seed $(SEED)

RELEASES ?= 500
bench: ## Measure on clusters of RELEASES releases and of ten times as many
	go test ./test/bench -v -count 1 -timeout 0 -releases $(RELEASES)

# Linking the scenarios, only for them to be skipped, would take longer than all the rest.
test-short: ## Run the unit tests, which need no control plane
	$(GO_TEST) -short $$(go list ./... | grep -Ev '/test/|/internal/demo$$')

compat: ## Add the git tag or commit RELEASE to the compatibility gate
compat: WITH_RELEASE := TestCapture
test-upgrade: ## Upgrade a running RELEASE in place, and see that nothing is unguarded meanwhile
test-upgrade: WITH_RELEASE := TestAnUpgradeInPlace

compat test-upgrade:
	@test -n '$(RELEASE)' || { echo 'Name the release, as in: make $@ RELEASE=v1.0.0' >&2; exit 1; }
	set -e; tree=$$(mktemp -d); trap 'rm -rf "$$tree"' EXIT; \
	git archive '$(RELEASE)' | tar -x -C "$$tree"; \
	go build -C "$$tree" -ldflags '-s -w' -o bin/keeper ./cmd/keeper; \
	$(GO_TEST) -tags capture ./test/compat -v -run '^$(WITH_RELEASE)$$' -release '$(RELEASE)' -tree "$$tree"

# Left unoptimised, the provider compiles sooner. The standard library is cached as it is.
test-pulumi: ## Test the post-renderer under the real Pulumi; not part of test
	go build -C tools/pulumi -gcflags='all=-N -l -dwarf=false' -gcflags=std= -ldflags='-s -w' -o ../../bin/pulumi/ ./...
	$(TOOL) >/dev/null
	$(TOOL) pulumi >/dev/null
	go test -tags pulumi -count 1 -parallel 4 -timeout 60m ./test/pulumi

# actionlint checks the workflows' scripts only if shellcheck is on PATH. conda-forge puts that beside it.
lint: ## Run actionlint, golangci-lint and go vet
	lint=$$($(TOOL) actionlint) && PATH="$${lint%/*}:$$PATH" "$$lint" .github/workflows/*.yaml config/samples/review/github.yaml
	lint=$$($(TOOL) golangci-lint) && "$$lint" run ./...
	go vet ./...

generate: ## Regenerate code, CRDs and whatever go generate makes
	gen=$$($(TOOL) controller-gen) && "$$gen" object crd paths=./api/... output:crd:dir=charts/keeper/generated/crds
	go generate ./...

verify: ## Fail if generated files or go.mod are out of date
	@set -e; before=$$(mktemp); trap 'rm -f "$$before"' EXIT; \
	$(CHECKSUMS) >"$$before"; \
	$(MAKE) --no-print-directory generate; \
	changed=$$($(CHECKSUMS) | diff "$$before" - | sed -n 's/^[<>] [0-9]* [0-9]* /  /p' | sort -u); \
	if [ -n "$$changed" ]; then \
		printf 'These files were out of date and have been regenerated; commit them:\n%s\n' "$$changed" >&2; \
		exit 1; \
	fi
	go mod tidy -diff

dist: ## Fill dist/ with archives, the chart, the Helm plugin, a krew manifest and install.yaml
	BUILD_FLAGS='$(BUILD_FLAGS)' go run ./internal/dist -version '$(VERSION)' -platforms '$(PLATFORMS)' \
		-image '$(if $(IMAGE_REPO),$(IMAGE_REPO):$(VERSION))' -url '$(RELEASE_URL)' -out '$(DIST)'

image: ## Build the image with ko; push it to IMAGE_REPO, or else write dist/image
	ko=$$($(TOOL) ko) && VERSION='$(VERSION)' KO_DOCKER_REPO='$(or $(IMAGE_REPO),keeper.invalid/keeper)' \
		"$$ko" build ./cmd/keeper --bare --tags '$(VERSION)' --platform '$(IMAGE_PLATFORMS)' --image-user 65532 --sbom none \
		$(if $(IMAGE_REPO),,--push=false --oci-layout-path '$(DIST)/image')

demo: ## Show Keeper at work on a throwaway control plane
demo-up: ## Run the demo, then leave its control plane up until Ctrl-C
demo-up: DEMO_FLAGS := --stay

# With no go run or shell in between, signals reach the demo and make waits for its clean-up.
demo demo-up:
	@echo "Building the demo. The first time, with the tools that it needs, this can take 11 minutes on two cores."
	@go build -o bin/demo ./internal/demo
	@exec bin/demo $(DEMO_FLAGS)
