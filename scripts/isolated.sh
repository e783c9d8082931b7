#!/usr/bin/env bash
# Runs a command with a temporary home, so that no test finds a real login, but with Go's usual caches and settings.
set -euo pipefail

for name in GOCACHE GOMODCACHE GOPATH GOENV; do
	export "$name=$(go env "$name")"
done
# Modules are fetched first, because the way to the proxy may need a file in the real home.
go mod download

home=$(mktemp -d)
trap 'rm -rf "$home"' EXIT
unset XDG_CACHE_HOME XDG_CONFIG_HOME XDG_DATA_HOME XDG_STATE_HOME
HOME=$home AWS_EC2_METADATA_DISABLED=true "$@"
