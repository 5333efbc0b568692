# shellcheck shell=dash
# A bridge as a service. It is left running, for the upgrade and the purge to deal with.

bridge_logged() { journalctl --unit centroidd-ros2@front.service --output cat | grep -Fq -- "$1"; }

# Of the five, this one asks the most of its sandbox.
enables_a_bridge() {
    centroidd bridge ros2 --interface lo --domain 77 --name front --frame-id '50% "a"' --max-fps 1 --enable
    equal "$(systemctl is-enabled centroidd-ros2@front.service)" enabled
    local process
    process=/proc/$(property MainPID centroidd-ros2@front.service)
    equal "$(stat --format %U "$process")" centroidd-bridge
    grep -Fxzq '50% "a"' "$process/cmdline"
    eventually bridge_logged "connected to ROS 2's domain 77"
    eventually bridge_logged "frames flow"
    equal "$(systemd-analyze verify --man=no centroidd-mavlink@a.service centroidd-mqtt@a.service 2>&1)" ""
}
check "one command makes a bridge a confined service" enables_a_bridge

rig_logged() { journalctl --unit centroidd-triangulate.service --output cat | grep -Fq -- "$1"; }

serves_points() {
    local camera='{"camera_matrix":[9,0,0,0,9,0,0,0,1],"distortion_coefficients":[0,0,0,0],"image_width":320,
        "image_height":180,"rotation":[1,0,0,0,1,0,0,0,1],"translation":[0,0,0]}'
    echo "{\"cameras\":{\"centroidd\":$camera,\"absent\":$camera}}" >/etc/centroidd/rig.json
    systemctl enable --now centroidd-triangulate.service
    eventually rig_logged 'connected to the camera "centroidd"'
    equal "$(stat --format '%a %U %G' /run/centroidd-rig/points.sock)" "660 centroidd-bridge centroidd"
    equal "$(systemd-analyze verify --man=no centroidd-triangulate.service 2>&1)" ""
    systemctl stop centroidd-triangulate.service
    rm /etc/centroidd/rig.json
}
check "the rig's service finds its cameras, and serves their group" serves_points
