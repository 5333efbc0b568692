#!/usr/bin/env bash
# Tests the clients, the examples, the bridges, the schemas and the tuning page against a real daemon.
# Usage: run.sh [PYTEST-ARGUMENT...]    CENTROIDD names the binary; by default, target/debug/centroidd.
set -euo pipefail
# shellcheck source=cross/host.sh
source "$(dirname "$0")/../../cross/host.sh"
cd "$repository"

need_apt chromium chromium --version
# Some versions end their help with a failure.
need_apt mosquitto env PATH="$PATH:/usr/sbin" sh -c 'mosquitto -h | grep "mosquitto version"'
need_apt openssl openssl version
need_apt libcjson-dev links c cjson/cJSON.h cc -lcjson
need_pip "pytest playwright pymavlink paho-mqtt jsonschema tomli numpy ./clients/python" \
    imports pytest playwright.sync_api pymavlink.mavutil paho.mqtt.client jsonschema tomli numpy centroidd
need_pip "python-osc pyntcore cyclonedds mcap rosbags pillow" imports pythonosc ntcore cyclonedds.domain mcap rosbags PIL

export PYTHONPATH=tests/clients
pytest=(-m pytest -p harness -p no:cacheprovider -ra --quiet)
[ $# -gt 0 ] || set -- tests/clients tests/bridges tests/tune
"$python_prefix/bin/python" "${pytest[@]}" "$@"

# JetPack 3 has Python 3.5.2, and JetPack 4 has 3.6.
if ! works micromamba --version; then
    say "Skipped the tests on Python 3.5 and 3.6, which come from micromamba"
    exit
fi
for version in 3.5.2 3.6; do
    python_prefix=$cache/python$version
    need_conda "$python_prefix" "python=$version pip" imports ssl pip._internal.cli.main
    need_pip "pytest ./clients/python" imports pytest centroidd
    "$python_prefix/bin/python" "${pytest[@]}" tests/clients/test_python.py
done
