#!/usr/bin/env bash
# fresh-root.sh [PACKAGE...]: runs the README's `make demo` and `make test` on the latest commit, in a minimal Debian
# that holds only this machine's Rust, make and the packages named. Run it as root.
#
#   ROOT      the folder to make it in, which is then kept. By default a temporary one
#   MIRROR    Debian's mirror, if not debootstrap's own
#   PREPARE   a program that is given the root's path before the build, to add a proxy's settings or certificates
set -euo pipefail
# shellcheck source=cross/host.sh
source "$(dirname "$0")/host.sh"

[ "$(id -u)" = 0 ] || die "only root can make and enter a root; try: sudo env PATH=\"\$PATH\" HOME=\"\$HOME\" $0 $*"
need_apt git git --version
need_apt debootstrap debootstrap --version
rust=$(rustc --print sysroot)
[ "$rust" != /usr ] || die "Rust must be in a folder of its own, as rustup installs it"

if [ -n "${ROOT:-}" ]; then
    root=$ROOT
    mkdir "$root"
else
    root=$(mktemp --directory --tmpdir=/var/tmp)
    trap 'rm -rf --one-file-system "$root"' EXIT
fi
chmod 755 "$root"

# Runs the shell commands on standard input in the root. Their mounts and processes end with them.
inside() {
    # shellcheck disable=SC2016 # the inner shell expands these
    unshare --mount --pid --fork --kill-child bash -euc '
        mount --bind -o ro "$2" "$1/opt/rust" && mount --rbind /dev "$1/dev" && mount -t proc proc "$1/proc"
        exec chroot "$1" env -i HOME=/root PATH=/opt/rust/bin:/usr/sbin:/usr/bin:/sbin:/bin bash -euo pipefail -c "$3"
    ' bash "$root" "$rust" "$(cat)" </dev/null
}

say "Making a minimal Debian in $root"
unshare --mount debootstrap --variant=minbase --include="$(IFS=, && echo "make${*:+,$*}")" bookworm "$root" ${MIRROR:+"$MIRROR"} >/dev/null
mkdir "$root"/{opt/rust,centroidd}
git -C "$repository" archive HEAD | tar --extract --directory "$root/centroidd"
[ -z "${PREPARE:-}" ] || "$PREPARE" "$root"

inside <<'END'
cd /centroidd
# With job control, the demo gets a process group to interrupt, as at a terminal.
set -m
make demo >/tmp/demo &
until grep -Eqs '( +[0-9]+\.[0-9]{2}){2} ' /tmp/demo; do
    kill -0 $! 2>/dev/null || { echo "error: make demo ended without showing a centroid" >&2 && exit 1; }
    sleep 1
done
kill -INT -- -$!
wait $! || [ $? = 130 ]
set +m
grep -m 1 -A 4 '^frame' /tmp/demo
make test
END
say "make demo and make test pass on $(git -C "$repository" rev-parse --short HEAD), with only Rust and make${*:+ and $*}"
