#!/usr/bin/env bash
# Tests the clients, the examples, the schemas and the tuning page against a real daemon.
# Usage: run.sh [PYTEST-ARGUMENT...]    CENTROIDD names the binary; by default, target/debug/centroidd.
set -euo pipefail
# shellcheck source=cross/host.sh
source "$(dirname "$0")/../../cross/host.sh"
cd "$repository"

apt_install chromium mosquitto openssl libcjson-dev
pip_install pytest playwright pymavlink paho-mqtt jsonschema tomli ./clients/python

export PYTHONPATH=tests/clients
pytest=(-m pytest -p harness -p no:cacheprovider -ra --quiet)
[ $# -gt 0 ] || set -- tests/clients tests/tune
"$python_prefix/bin/python" "${pytest[@]}" "$@"

# JetPack 4 has Python 3.6.
if ! have micromamba; then
    say "Skipped the tests on Python 3.6, which comes from micromamba"
    exit
fi
conda_install "$cache/python3.6" python=3.6 pip
old_python=$cache/python3.6/bin/python
"$old_python" -m pip install --quiet --disable-pip-version-check pytest ./clients/python >&2
"$old_python" "${pytest[@]}" tests/clients/test_python.py
