#!/bin/bash
# Builds centroidd for every Jetson, checks the binary and prints its path.
set -euo pipefail
# shellcheck source=cross/toolchain.sh
source "$(dirname "$0")/toolchain.sh"

cd "$repository"
cargo build --release --locked --target "$target" --bin centroidd
cross/check.sh "$built/centroidd"
echo "$built/centroidd"
