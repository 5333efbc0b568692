# shellcheck shell=dash
# From a board with a camera to a confined daemon that streams it.

installs() {
    modprobe vivid node_types=0x1 num_inputs=1 input_types=0
    udevadm settle
    dpkg --install /share/centroidd.deb
    equal "$(systemctl is-active centroidd.service)" active
    equal "$(systemctl is-enabled centroidd.service centroidd.socket | uniq)" enabled
    frame_has '"width":640,"height":360'
    eventually status_line_has '^streaming .*640x360'
}
check "the package installs, and streams the first camera" installs

joins_groups() {
    exits_with 2 getent group render
    equal "$(id --groups --name centroidd)" "centroidd video"
    equal "$(stat --format '%a %G' "${socket:?}")" "660 centroidd"
}
check "the service's user joins only the groups that exist" joins_groups

# Small, slow frames also spare the emulator during the checks to come, and its pauses are no stalls.
saves() {
    centroidd set --save source.width=320 source.height=180 source.fps=5 source.stall_ms=30000
    grep -qx 'width = 320' "${config:?}"
    grep -q '^# ' "$config"
    systemctl restart centroidd.service
    frame_has '"width":320,"height":180'
}
check "set --save keeps the file's comments, and outlasts a restart" saves

has_files() {
    local command script
    for command in run doctor set; do [ -s "/usr/share/man/man1/centroidd-$command.1.gz" ]; done
    for script in bash-completion/completions/centroidd zsh/vendor-completions/_centroidd \
        fish/vendor_completions.d/centroidd.fish; do
        grep -q prometheus "/usr/share/$script"
    done
    diff -r /share/config /usr/share/centroidd
    equal "$(dpkg --verify centroidd)" "??5?????? c $config"
}
check "man pages, completions and presets are installed" has_files

is_confined() {
    local process line
    process=/proc/$(property MainPID)
    equal "$(stat --format %U "$process")" centroidd
    for line in 'CapBnd:.0*' 'NoNewPrivs:.1' 'Seccomp:.2'; do grep -qx "$line" "$process/status"; done
    [ "$(readlink "$process/ns/net")" != "$(readlink /proc/1/ns/net)" ]
    grep -Eq ' /usr ro[, ]' "$process/mountinfo"
    equal "$(systemd-analyze verify --man=no centroidd.service centroidd@left.service 2>&1)" ""
}
check "the daemon is confined, and systemd understands every line of the units" is_confined

writes_its_folders() {
    local process variable folder
    process=$(property MainPID)
    for variable in CUDA_CACHE_PATH STATE_DIRECTORY; do
        folder=$(tr '\0' '\n' <"/proc/$process/environ" | sed -n "s/^$variable=//p")
        nsenter --target "$process" --mount setpriv --reuid centroidd touch "${folder:?}/written"
    done
}
check "the JIT cache and the state folder are writable inside the sandbox" writes_its_folders

activates() {
    systemctl stop centroidd.service
    has_property MainPID 0
    # A guest that is short of processor time takes longer to start a program than a client waits.
    eventually frame_has '"type":"frame"'
    has_property ActiveState active
}
check "a client starts the stopped service" activates

diagnoses() {
    centroidd doctor >/share/doctor.txt
    grep -Eq '^ok +permissions +the user centroidd may open the camera' /share/doctor.txt
    grep -Eq '^ok +daemon +.* streams vivid' /share/doctor.txt

    usermod --groups '' centroidd
    exits_with 1 centroidd doctor >/tmp/doctor.txt
    usermod --groups video centroidd
    contains "$(cat /tmp/doctor.txt)" "sudo usermod -aG video centroidd"

    exits_with 1 as nobody centroidd doctor >/tmp/doctor.txt
    contains "$(cat /tmp/doctor.txt)" "sudo usermod -aG video nobody"
    contains "$(cat /tmp/doctor.txt)" "you may not connect to $socket"
}
check "doctor passes, and names the group that a user lacks" diagnoses

log_has_frames() { centroidd report /var/lib/centroidd/centroidd.db --csv=counts | grep -q '^[0-9]'; }

keeps_a_log() {
    systemctl start centroidd-log.service
    eventually log_has_frames
    systemctl stop centroidd-log.service
    equal "$(stat --format '%a %U' /var/lib/centroidd/centroidd.db)" "640 centroidd"
}
check "the log's service writes a file that report reads" keeps_a_log
