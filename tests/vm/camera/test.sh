# shellcheck shell=dash
# centroidd on the kernel's virtual camera, vivid.

cp /share/centroidd /bin/
# shellcheck source=tests/vm/checks.sh
. /share/checks.sh
# shellcheck source=tests/vm/camera/rig.sh
. /share/rig.sh
# shellcheck source=tests/vm/camera/basics.sh
. /share/basics.sh
# shellcheck source=tests/vm/camera/faults.sh
. /share/faults.sh
# shellcheck source=tests/vm/camera/formats.sh
. /share/formats.sh
# shellcheck source=tests/vm/camera/changes.sh
. /share/changes.sh
