#!/usr/bin/env bash
# Fetches the real programs that tests run into .tools/ and links them into .tools/bin.
# What cannot be fetched is reported and left out: its tests then skip, or fail in CI.
#
#   scripts/fetch-tools.sh           the programs for tests
#   scripts/fetch-tools.sh lint      golangci-lint
#   scripts/fetch-tools.sh release   goreleaser
set -euo pipefail

tools=$(cd "$(dirname "$0")/.." && pwd)/.tools
mkdir -p "$tools/bin"

from_conda() { # DIR PACKAGE VERSION
	micromamba create --yes --prefix "$1" --override-channels --channel conda-forge "$2=$3"
}

# Debian keeps only its newest revision of a release, so the pin is the upstream version.
from_debian() { # DIR PACKAGE VERSION
	mkdir -p "$1" && (cd "$1" && apt-get download "$2=$3*" && dpkg -x ./*.deb . && rm ./*.deb && ln -s usr/bin bin)
}

fetch() { # conda|debian PACKAGE VERSION PROGRAM...
	local source=$1 package=$2 version=$3 client=micromamba program
	shift 3
	local name=$package-$version
	local dir=$tools/$name
	[[ $source == conda ]] || client=apt-get

	if [[ ! -e $dir/.complete ]]; then
		if ! command -v "$client" >/dev/null; then
			echo "tools: $client is not installed, so going on without $*" >&2
			return
		fi
		echo "tools: fetching $package $version" >&2
		rm -rf "$dir"
		if ! "from_$source" "$dir" "$package" "$version" >"$dir.log" 2>&1; then
			echo "tools: $client could not fetch $package, so going on without $* (see .tools/$name.log)" >&2
			return
		fi
		touch "$dir/.complete"
		rm "$dir.log"
	fi
	for program; do
		[[ -x $dir/bin/$program ]] || echo "tools: $package $version holds no $program" >&2
		ln -sfn "../$name/bin/$program" "$tools/bin/$program"
	done
}

if [[ ${1:-} == lint ]]; then
	fetch conda golangci-lint 2.12.2 golangci-lint
	exit
elif [[ ${1:-} == release ]]; then
	fetch conda goreleaser 2.11.2 goreleaser
	exit
fi

fetch conda etcd 3.4.16 etcd
fetch conda kubernetes-server 1.34.3 kube-apiserver
fetch conda kubernetes-client 1.34.3 kubectl
fetch conda openshift-cli 4.20.2 oc
fetch conda kubernetes-helm 4.2.0 helm
fetch conda vault 2.0.1 vault
fetch conda minio-server 2025.01.20 minio
fetch debian prometheus 2.42 prometheus promtool
fetch debian docker-registry 2.8.2 docker-registry
