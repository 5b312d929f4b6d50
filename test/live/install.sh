#!/usr/bin/env bash
# Installs what the live tests run and this machine lacks: packages from Debian, and jars into bin/live.
set -euo pipefail
cd "$(dirname "$0")"
jars=$(cd ../.. && pwd)/bin/live
. ../internal/debian.sh

install_packages() {
	local missing=()
	has java || missing+=(default-jre-headless)
	has mvn || missing+=(maven)
	has mariadbd || missing+=(mariadb-server)
	has postgres || compgen -G '/usr/lib/postgresql/*/bin/postgres' >/dev/null || missing+=(postgresql)
	((${#missing[@]} == 0)) || install_debian "${missing[@]}"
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
