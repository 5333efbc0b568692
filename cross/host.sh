# shellcheck shell=bash
# What the scripts that prepare a build machine share. Source it.

repository=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cache=${CENTROIDD_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/centroidd}
export repository cache

say() { echo "$*" >&2; }

die() {
    say "error: $*"
    exit 1
}

have() { command -v "$1" >/dev/null; }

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
    have apt-get || die "this script sets up Debian and Ubuntu only; it needs: $*"
    for package; do
        [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    say "Installing with apt: ${missing[*]}"
    exclusively as_root apt-get update -qq >&2
    exclusively as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=600 \
        install --no-remove --no-install-recommends "${missing[@]}" >&2
}

python_prefix=$cache/python

# Installs Python packages into an environment of the project's own, whose programs are in $python_prefix/bin.
pip_install() {
    if [ ! -x "$python_prefix/bin/pip" ]; then
        apt_install python3-venv
        python3 -m venv "$python_prefix"
    fi
    say "Making sure of these Python packages in $python_prefix: $*"
    exclusively "$python_prefix/bin/pip" install --quiet --disable-pip-version-check "$@" >&2
}

# Installs packages from conda-forge in the folder $1, unless that is there.
conda_install() {
    [ ! -d "$1/conda-meta" ] || return 0
    have micromamba || die "micromamba is needed to install from conda-forge: ${*:2}"
    say "Installing from conda-forge in $1: ${*:2}"
    exclusively micromamba create --yes --quiet --override-channels --channel conda-forge --prefix "$@" >&2
}
