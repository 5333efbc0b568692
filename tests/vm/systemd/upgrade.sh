# shellcheck shell=dash
# The rest of the package's life.

upgrades() {
    local before settings main instance
    before=$(socket_identity) settings=$(cat "${config:?}")
    main=$(property MainPID) instance=$(property MainPID centroidd@left.service)
    groupadd --system render
    dpkg --force-confold --install /share/upgrade.deb
    equal "$(cat "$config")" "$settings"
    equal "$(socket_identity)" "$before"
    property_differs MainPID "$main"
    [ "$(property MainPID centroidd@left.service)" != "$instance" ]
    equal "$(systemctl is-active centroidd.service centroidd@left.service | uniq)" active
    contains "$(id --groups --name centroidd)" render
    centroidd set --save detect.max_objects=6
}
check "an upgrade restarts each daemon, and keeps the configuration and the socket" upgrades

removes() {
    systemctl disable centroidd.service
    dpkg --remove centroidd
    equal "$(find /proc -maxdepth 1 -user centroidd 2>/dev/null)" ""
    equal "$(ls /run/centroidd)" ""
    grep -qx 'max_objects = 6' "$config"

    dpkg --install /share/upgrade.deb
    has_property ActiveState inactive
    frame_has '"type":"frame"' /run/centroidd/left.sock
}
check "removal stops everything, and installing again starts only what was enabled" removes

purges() {
    dpkg --purge centroidd
    equal "$(find /etc /run/centroidd* /usr /lib/systemd /var/cache /var/lib -name '*centroidd*' 2>/dev/null)" /etc/centroidd
    equal "$(ls -A /etc/centroidd)" left.toml
    equal "$(find /proc -maxdepth 1 -user centroidd 2>/dev/null)" ""
}
check "a purge leaves only the administrator's own files" purges
