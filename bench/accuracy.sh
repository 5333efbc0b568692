#!/usr/bin/env bash
# Scores centroidd beside trackpy and a watershed.
# usage: accuracy.sh BINARY [IMAGE TRUE_LABELS]
set -euo pipefail
# shellcheck source=cross/host.sh
source "$(dirname "$0")/../cross/host.sh"

need_pip "trackpy scikit-image" imports trackpy skimage
"$python_prefix/bin/python" -B "$repository/bench/accuracy_peers.py" "$@"
