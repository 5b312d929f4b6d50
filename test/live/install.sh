#!/usr/bin/env bash
# Installs what the live tests run and this machine lacks: packages from Debian, and jars into bin/live.
set -euo pipefail
cd "$(dirname "$0")"
jars=$(cd ../.. && pwd)/bin/live

as_root() {
	if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

has() {
	PATH=$PATH:/usr/sbin command -v "$1" >/dev/null
}

install_packages() {
	local missing=() policy=/usr/sbin/policy-rc.d
	has java || missing+=(default-jre-headless)
	has mvn || missing+=(maven)
	has mariadbd || missing+=(mariadb-server)
	has postgres || compgen -G '/usr/lib/postgresql/*/bin/postgres' >/dev/null || missing+=(postgresql)
	((${#missing[@]} > 0)) || return 0
	if ! has apt-get; then
		echo "install these first: ${missing[*]}" >&2
		exit 1
	fi
	# The tests start servers of their own, so the packages' services are kept from starting.
	if [[ ! -e $policy ]]; then
		trap "as_root rm -f $policy" EXIT
		printf '#!/bin/sh\nexit 101\n' | as_root tee $policy >/dev/null
		as_root chmod +x $policy
	fi
	as_root apt-get update -qq
	as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

copy_jars() {
	mvn --batch-mode --quiet --activate-profiles "$1" dependency:copy-dependencies -DincludeScope=runtime -DoutputDirectory="$2"
}

install_packages
# The copy of pom.xml is made last, and says that the jars are complete and current.
if ! cmp -s pom.xml "$jars/pom.xml"; then
	rm -rf "$jars"
	copy_jars kafka "$jars/kafka"
	copy_jars debezium "$jars/plugins/debezium"
	cp pom.xml "$jars/pom.xml"
fi
