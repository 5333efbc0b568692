#!/usr/bin/env bash
# write-units.sh FOLDER: copies the units, and derives from each the template for one instance per camera.
#
# The instance NAME reads /etc/centroidd/NAME.toml and listens on /run/centroidd/NAME.sock.
set -euo pipefail
folder=${1:?usage: write-units.sh FOLDER}

mkdir -p "$folder"
log=$(dirname "$0")/centroidd-log.service
cp "$log" "$(dirname "$0")/centroidd-triangulate.service" "$folder/"
sed -E 's,/centroidd\.(db|sock) ,/%i.\1 ,g
    s,=centroidd\.socket$,=centroidd@%i.socket,
    s,edit centroidd-log\.,edit centroidd-log@NAME.,
    s,^Description=.*,& for the camera %i,' "$log" >"$folder/centroidd-log@.service"

for kind in service socket; do
    unit=$(dirname "$0")/centroidd.$kind
    cp "$unit" "$folder/"
    # systemd 229 may not expand %i in Also=. An instance starts its socket through Requires= all the same.
    sed -E '/^Also=/d
        s,/centroidd\.(toml|sock)$,/%i.\1,
        s,=centroidd\.socket$,=centroidd@%i.socket,
        s,edit centroidd\.,edit centroidd@NAME.,
        s,^Description=.*,& for the camera %i,' "$unit" >"$folder/centroidd@.$kind"
done

# Each bridge has a template too. A line that starts with a list of kinds is for those alone.
for kind in osc nt4 ros2 mavlink mqtt; do
    sed -E "s/^([a-z0-9]+,)*$kind(,[a-z0-9]+)*: //; /^[a-z0-9,]+: /d; s/KIND/$kind/" \
        "$(dirname "$0")/centroidd-bridge.service.in" >"$folder/centroidd-$kind@.service"
done
