# shellcheck shell=bash
# What the install scripts share.

as_root() {
	if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

has() {
	PATH=$PATH:/usr/sbin command -v "$1" >/dev/null
}

# Installs packages, or on another system names them and exits.
install_debian() {
	local policy=/usr/sbin/policy-rc.d
	if ! has apt-get; then
		echo "install these first: $*" >&2
		exit 1
	fi
	# The tests start servers of their own, so the packages' services are kept from starting.
	if [[ ! -e $policy ]]; then
		trap "as_root rm -f $policy" EXIT
		printf '#!/bin/sh\nexit 101\n' | as_root tee $policy >/dev/null
		as_root chmod +x $policy
	fi
	as_root apt-get update -qq
	as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}
