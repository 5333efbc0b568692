#!/bin/bash
# Builds centroidd and its companions for every Jetson, checks the binaries and prints the path of centroidd.
set -euo pipefail
# shellcheck source=cross/toolchain.sh
source "$(dirname "$0")/toolchain.sh"

cd "$repository"
cargo build --profile "$profile" --locked --target "$target" --bins
for name in $(programs); do cross/check.sh "$built/$name"; done
echo "$built/centroidd"
