#!/usr/bin/env bash
# Runs the demo from an empty folder with two binaries: that of this machine's archive in dist/, and one from a fresh clone.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/archive" "$work/empty"

(cd "$root/dist" && shasum -a 256 -c checksums.txt)
tar -xzf "$root"/dist/drover_*_"$(go env GOOS)_$(go env GOARCH)".tar.gz -C "$work/archive"
stamp=$(sed 's/.*"version":"\([^"]*\)".*/v\1/' "$root/dist/metadata.json")
"$work/archive/drover" version | grep -F "drover $stamp "

git clone --quiet "$root" "$work/clone"
GOBIN=$work/installed go install -C "$work/clone" ./cmd/drover

for binary in archive installed; do
	(cd "$work/empty" && env -i HOME="$PWD" AWS_EC2_METADATA_DISABLED=true "$work/$binary/drover" demo) | tail -n 1
done
# This fails if the demo has left anything behind.
rmdir "$work/empty"
