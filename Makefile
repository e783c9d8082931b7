SHELL := bash

# Narrow a run with, for example: make test PKG=./internal/state TESTFLAGS=-race
PKG ?= ./...
TESTFLAGS ?=

.PHONY: build test lint bench tools

build:
	CGO_ENABLED=0 go build -trimpath -o drover ./cmd/drover

test: tools
	@set -o pipefail; scripts/isolated.sh go test -json $(TESTFLAGS) $(PKG) | go run ./scripts/testreport

lint:
	@scripts/fetch-tools.sh lint
	go vet $(PKG)
	PATH="$(CURDIR)/.tools/bin:$$PATH" golangci-lint run $(PKG)

# One package at a time, so that benchmarks do not compete for the processor.
bench:
	scripts/isolated.sh go test -p 1 -run '^$$' -bench . -benchmem $(TESTFLAGS) $(PKG)

tools:
	@scripts/fetch-tools.sh
