# shellcheck shell=bash
# Shared by the scripts in this folder. Sourcing it moves to the top of the project.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

# Debian's own, since it is the one that sees Debian's python3-* packages.
python=/usr/bin/python3
export python

# Installs whichever packages of the named groups are missing, as scripts/packages lists them.
install_packages() {
    local group package wanted=() missing=() as_root=()
    for group in "$@"; do
        mapfile -t -O "${#wanted[@]}" wanted < <(
            awk -v group="$group" '$1 == group { for (i = 2; i <= NF; i++) print $i }' scripts/packages)
    done
    if ! command -v dpkg-query >/dev/null; then
        echo "This is not Debian; assuming you have the likes of: ${wanted[*]}" >&2
        return
    fi
    for package in "${wanted[@]}"; do
        dpkg-query -W -f '${Status}\n' "$package" 2>/dev/null | grep -q 'ok installed' ||
            missing+=("$package")
    done
    [ "${#missing[@]}" -gt 0 ] || return 0
    echo "Installing ${missing[*]}" >&2
    [ "$(id -u)" -eq 0 ] || as_root=(sudo)
    for package in "${missing[@]}"; do
        [[ $package != *:* ]] || "${as_root[@]}" dpkg --add-architecture "${package#*:}"
    done
    "${as_root[@]}" apt-get update -qq >&2
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# configure FOLDER [MESON OPTION]...
configure() {
    [ -f "$1/build.ninja" ] || quietly meson setup "$@"
}

# build_tests build|build-sanitize
build_tests() {
    local options=()
    if [ "$1" != build ]; then
        # Unlike GCC, clang vectorises a loop before it instruments it.
        local -x CC=clang
        options=('-Db_sanitize=address,undefined' -Db_lundef=false -Doptimization=2
            -Dc_args="-g1 -fno-sanitize-recover=all
                '-fsanitize-ignorelist=$PWD/tests/sanitiser-exceptions.txt'")
    fi
    # Only here are warnings errors, so that a newer compiler's cannot stop a user's build.
    configure "$1" -Dwerror=true "${options[@]}" || return
    # The folder may have been configured by scripts/run, before libcheck or libpq was installed.
    grep -q test_store_ownership "$1/build.ninja" || quietly meson setup --reconfigure --wipe "$1" || return
    grep -q -e ' -Werror ' "$1/build.ninja" || quietly meson configure "$1" -Dwerror=true || return
    quietly ninja -C "$1"
}

# Shows a command's output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) || {
        echo "$output" >&2
        return 1
    }
}
