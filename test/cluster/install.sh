#!/usr/bin/env bash
# Installs what the cluster tests run and this machine lacks: etcd from Debian, and SeaweedFS and Helm from conda-forge
# into bin/cluster. With the argument etcd, it installs only that.
set -euo pipefail
cd "$(dirname "$0")"
tools=$(cd ../.. && pwd)/bin/cluster
. ../internal/debian.sh

has etcd || install_debian etcd-server
[[ ${1:-} != etcd ]] || exit 0

missing=()
has weed || [[ -x $tools/bin/weed ]] || missing+=(seaweedfs=4.18)
has helm || [[ -x $tools/bin/helm ]] || missing+=(kubernetes-helm=4.2)
((${#missing[@]} > 0)) || exit 0
if ! has micromamba; then
	echo "install micromamba first, or put weed (SeaweedFS) and helm on the PATH" >&2
	exit 1
fi
verb=create
[[ ! -d $tools/conda-meta ]] || verb=install
micromamba $verb --yes --quiet --prefix "$tools" --override-channels --channel conda-forge "${missing[@]}"
