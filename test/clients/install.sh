#!/usr/bin/env bash
# Installs Pinot's clients into bin/clients, and from Debian what this machine lacks to run them.
set -euo pipefail
cd "$(dirname "$0")"
clients=$(cd ../.. && pwd)/bin/clients

install_packages() {
	local missing=() as_root=(env DEBIAN_FRONTEND=noninteractive)
	python3 -c 'import ensurepip' 2>/dev/null || missing+=(python3-venv)
	command -v javac >/dev/null || missing+=(default-jdk-headless)
	command -v mvn >/dev/null || missing+=(maven)
	((${#missing[@]} > 0)) || return 0
	if ! command -v apt-get >/dev/null; then
		echo "install these first: ${missing[*]}" >&2
		exit 1
	fi
	((EUID == 0)) || as_root=(sudo "${as_root[@]}")
	"${as_root[@]}" apt-get update -qq
	"${as_root[@]}" apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

install_packages
# The copy of a list is made last, and says that what it names is complete and current.
if ! cmp -s requirements.txt "$clients/venv/requirements.txt"; then
	python3 -m venv --clear "$clients/venv"
	"$clients/venv/bin/pip" install --quiet --disable-pip-version-check --requirement requirements.txt
	cp requirements.txt "$clients/venv/"
fi
if ! cmp -s pom.xml "$clients/jars/pom.xml"; then
	rm -rf "$clients/jars"
	mvn --batch-mode --quiet dependency:copy-dependencies -DincludeScope=runtime -DoutputDirectory="$clients/jars"
	cp pom.xml "$clients/jars/"
fi
