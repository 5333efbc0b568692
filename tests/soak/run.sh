#!/usr/bin/env bash
# Tests limits, kills, allocations and compatibility with earlier releases, and then soaks briefly.
# CENTROIDD names the binary; by default, target/debug/centroidd.
set -euo pipefail
# shellcheck source=cross/host.sh
source "$(dirname "$0")/../../cross/host.sh"
cd "$repository"

need_pip "pytest mcap" imports pytest mcap.reader
PYTHONPATH=tests/soak "$python_prefix/bin/python" -m pytest -p no:cacheprovider -ra --quiet tests/soak tests/compatibility
"$python_prefix/bin/python" tests/soak/soak.py "${CENTROIDD:-target/debug/centroidd}" --scale 0.05
