# shellcheck shell=bash
# What the scripts that prepare a build machine share. Source it.
#
# A file's name says little about what it can do, so each `need_…` takes a check: a command that does a small piece of
# the real work. It installs only if the check fails, and ends the script if the check still does.

repository=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cache=${CENTROIDD_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/centroidd}
python_prefix=$cache/python
export repository cache

say() { echo "$*" >&2; }

die() {
    say "error: $*"
    exit 1
}

works() { ("$@") </dev/null >/dev/null 2>&1; }

# insist PACKAGES CHECK...
insist() {
    local output
    output=$("${@:2}" </dev/null 2>&1) || die "even with $1 installed, \`${*:2}\` fails:"$'\n'"$output"
}

# Runs a command in an empty folder. That is in the cache, since programs may not run from /tmp.
in_scratch() (
    mkdir -p "$cache" && scratch=$(mktemp --directory "$cache/scratch.XXXXXX") || exit
    trap 'rm -rf "$scratch"' EXIT
    cd "$scratch" && "$@"
)

# links LANGUAGE HEADER COMPILER [ARGUMENT...]: whether it makes a program that includes the header.
links() {
    printf '#include <%s>\nint main(void) { return 0; }\n' "$2" | in_scratch "$3" -x "$1" - -o program "${@:4}"
}

# builds_rust RUSTC [ARGUMENT...]
builds_rust() { echo 'fn main() {}' | in_scratch "$@" -; }

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

# Runs an installer while no other does: CI's suites set themselves up side by side.
exclusively() {
    mkdir -p "$cache"
    { flock 9 && "$@" 9>&-; } 9>"$cache/install.lock"
}

# Installs those of the named Debian packages that are missing. It never removes one to make room.
apt_install() {
    local package missing=()
    works apt-get --version || die "this script sets up Debian and Ubuntu only; it needs what they call $*"
    for package; do
        [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    [ "$(id -u)" = 0 ] || works sudo --version || die "there is no sudo; have root run: apt-get install ${missing[*]}"
    say "Installing with apt: ${missing[*]}"
    # One dead source among the machine's fails the update, and may not matter.
    exclusively as_root apt-get update -qq >&2 || true
    exclusively as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=600 \
        install --no-remove --no-install-recommends "${missing[@]}" >&2
}

# need_apt PACKAGES CHECK...
need_apt() {
    local packages
    ! works "${@:2}" || return 0
    read -ra packages <<<"$1"
    apt_install "${packages[@]}" || die "apt cannot install $1"
    insist "$@"
}

need_python() { need_apt python3 python3 -c 'import ctypes, json, subprocess'; }

# imports MODULE...: in the environment at $python_prefix.
imports() {
    local IFS=,
    "$python_prefix/bin/python" -c "import $*"
}

# need_pip PACKAGES CHECK...: installs into an environment of the project's own, with programs in $python_prefix/bin.
need_pip() {
    local packages pip=("$python_prefix/bin/python" -m pip)
    local install=(exclusively "${pip[@]}" install --quiet --disable-pip-version-check)
    read -ra packages <<<"$1"
    if ! works "${pip[@]}" --version; then
        need_apt python3-venv python3 -m ensurepip --version
        exclusively python3 -m venv --clear "$python_prefix"
    fi
    say "Making sure of these Python packages in $python_prefix: $1"
    "${install[@]}" "${packages[@]}" >&2
    ! works "${@:2}" || return 0
    # To pip, a package that was half written is installed.
    "${install[@]}" --ignore-installed "${packages[@]}" >&2
    insist "$@"
}

# need_conda FOLDER PACKAGES CHECK...: installs from conda-forge, in place of whatever the folder holds.
need_conda() {
    local packages
    ! works "${@:3}" || return 0
    works micromamba --version || die "micromamba is needed to install from conda-forge: $2"
    read -ra packages <<<"$2"
    say "Installing from conda-forge in $1: $2"
    rm -rf "$1"
    exclusively micromamba create --yes --quiet --override-channels --channel conda-forge --prefix "$1" "${packages[@]}" >&2
    insist "${@:2}"
}
