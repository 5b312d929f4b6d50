#!/usr/bin/env bash
# Installs ClickHouse, as the Python package chdb, into bin/peers.
set -euo pipefail
cd "$(dirname "$0")"
venv=$(cd ../.. && pwd)/bin/peers/venv

# The copy of the list is made last, and says that what it names is complete and current.
if ! cmp -s requirements.txt "$venv/requirements.txt"; then
	python3 -m venv --clear "$venv"
	"$venv/bin/pip" install --quiet --disable-pip-version-check --requirement requirements.txt
	cp requirements.txt "$venv/"
fi
