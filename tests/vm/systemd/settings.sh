# shellcheck shell=dash
# Changing the settings of the running service.

reloads() {
    local process
    process=$(property MainPID)
    sed -i 's/^width = 320/width = 640/; s/^height = 180/height = 480/' "${config:?}"
    systemctl reload centroidd.service
    eventually frame_has '"width":640,"height":480'
    centroidd set --save source.width=320 source.height=180
    has_property MainPID "$process"
}
check "a reload applies the edited file" reloads

survives_bad_reload() {
    local process
    process=$(property MainPID)
    echo 'misspelt = 1' >>"$config"
    exits_with 1 systemctl reload centroidd.service
    kill -HUP "$process"
    eventually logged "keeping the old configuration" err
    sed -i '/^misspelt/d' "$config"
    frame_has '"width":320,"height":180'
    has_property MainPID "$process"
    logged "listening on" info..info
}
check "a bad file fails the reload, is logged as an error, and changes nothing" survives_bad_reload

obeys_control_group() {
    groupadd tuners
    useradd --groups centroidd reader
    useradd --groups centroidd,tuners tuner
    exits_with 1 as tuner centroidd set detect.max_objects=7
    centroidd set --save socket.control_group=tuners
    as tuner centroidd set --save detect.max_objects=7
    grep -qx 'max_objects = 7' "$config"
    as reader centroidd status
    exits_with 1 as reader centroidd set detect.max_objects=8
    exits_with 1 as nobody centroidd status
}
check "the socket's group may read, and the control group may save" obeys_control_group

runs_instance() {
    printf '[source]\ninput = "demo"\nwidth = 200\nheight = 120\nfps = 2\n' >/etc/centroidd/left.toml
    systemctl enable --now centroidd@left.service
    frame_has '"width":200,"height":120' /run/centroidd/left.sock
    centroidd set --save --socket /run/centroidd/left.sock detect.max_objects=9
    grep -qx 'max_objects = 9' /etc/centroidd/left.toml
    frame_has '"width":320,"height":180'
}
check "an instance of the template has its own file and socket" runs_instance
