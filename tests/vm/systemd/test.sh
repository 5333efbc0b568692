# shellcheck shell=dash
# The package under real systemd. The checks tell one story, so each relies on those before it.

# shellcheck source=tests/vm/checks.sh
. /share/checks.sh
# shellcheck source=tests/vm/systemd/rig.sh
. /share/rig.sh
if [ -e /share/short ]; then
    # CI compiles meanwhile, and a guest that waits for the processor is no daemon that hangs.
    mkdir -p /run/systemd/system/centroidd.service.d
    printf '[Service]\nWatchdogSec=180\n' >/run/systemd/system/centroidd.service.d/patience.conf
fi
# shellcheck source=tests/vm/systemd/install.sh
. /share/install.sh
if [ ! -e /share/short ]; then
    # shellcheck source=tests/vm/systemd/settings.sh
    . /share/settings.sh
    # shellcheck source=tests/vm/systemd/restarts.sh
    . /share/restarts.sh
fi
# shellcheck source=tests/vm/systemd/bridges.sh
. /share/bridges.sh
# shellcheck source=tests/vm/systemd/upgrade.sh
[ -e /share/short ] || . /share/upgrade.sh
