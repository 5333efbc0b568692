#!/usr/bin/env bash
# Times centroidd beside its peers. The GPU peers run where the system's Python has CuPy.
# usage: run.sh BINARY
set -euo pipefail
# shellcheck source=cross/host.sh
source "$(dirname "$0")/../cross/host.sh"

python=python3
if ! works "$python" -c 'import cv2'; then
    need_pip opencv-python-headless imports cv2
    python=$python_prefix/bin/python
fi
"$python" -B "$repository/bench/peers.py" "$1"
