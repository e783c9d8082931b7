SHELL := bash

# Narrow a run with, for example: make test PKG=./internal/runtime/state TESTFLAGS=-race
PKG ?= ./...
TESTFLAGS ?=

.PHONY: build test e2e lint bench fuzz soak teeth release tools

build:
	CGO_ENABLED=0 go build -trimpath -o drover ./cmd/drover

test: tools
	@set -o pipefail; scripts/isolated.sh go test -json $(TESTFLAGS) $(PKG) | go run ./scripts/testreport

# The first run compiles Cluster API's controllers.
e2e:
	@[[ -d .tools/cluster-api/config/infrastructure ]] || scripts/cluster-api.sh build .tools/cluster-api
	DROVER_E2E=1 scripts/isolated.sh go test -count 1 -v -timeout 45m ./internal/sim/e2e

lint:
	@scripts/fetch-tools.sh lint
	go vet $(PKG)
	PATH="$(CURDIR)/.tools/bin:$$PATH" golangci-lint run $(PKG)

# One package at a time, so that benchmarks do not compete for the processor.
bench:
	scripts/isolated.sh go test -p 1 -run '^$$' -bench . -benchmem $(TESTFLAGS) $(PKG)

# FUZZTIME is for each parser.
fuzz: FUZZTIME ?= 1m
fuzz:
	@grep -rHo --include='*_test.go' '^func Fuzz[A-Za-z]*' internal | while IFS=': ' read -r file _ name; do \
		scripts/isolated.sh go test -run '^$$' -fuzz "^$$name$$" -fuzztime $(FUZZTIME) "./$${file%/*}" || exit; \
	done

# A simulated year for each seed. Repeat one with: make soak SEEDS=7 SOAKFLAGS=-v
soak: SEEDS ?= 0-99
soak:
	@scripts/isolated.sh go run ./internal/sim/soak -seeds $(SEEDS) $(SOAKFLAGS)

# Takes each brake out in turn, or only some: make teeth BRAKES='soak halts'
teeth:
	@scripts/isolated.sh go run ./internal/sim/teeth $(BRAKES)

# Without a tag on HEAD, it makes a snapshot.
release:
	@scripts/fetch-tools.sh release
	PATH="$(CURDIR)/.tools/bin:$$PATH" goreleaser release --clean $$(git describe --exact-match --tags >/dev/null 2>&1 || echo --snapshot)
	scripts/check-release.sh

tools:
	@scripts/fetch-tools.sh
