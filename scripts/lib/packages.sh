# shellcheck shell=bash
# Installs the Debian or Ubuntu packages that a script lacks. To be sourced.

# shellcheck disable=SC2034  # used by the scripts that source this file
{
    BUILD_PACKAGES=(gcc make libc6-dev libglib2.0-dev libmariadb-dev libsqlite3-dev libyaml-dev libjansson-dev
        libsmartcols-dev libcsv-dev zlib1g-dev libarchive-dev libxlsxwriter-dev tzdata)
    # These two give a server and a client without a system service.
    MARIADB_PACKAGES=(mariadb-server-core mariadb-client-core)
}

note() {
    printf '%s: %s\n' "${0##*/}" "$*" >&2
}

die() {
    note "$@"
    exit 2
}

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

is_installed() {
    [[ $(dpkg-query --show --showformat='${db:Status-Status}\n' "$1" 2>/dev/null) =~ (^|$'\n')installed ]]
}

# Debian starts a daemon as it installs it, unless policy-rc.d forbids that. A site's own policy is left in charge.
install_without_starting() (
    policy=/usr/sbin/policy-rc.d
    if [[ ! -e $policy ]]; then
        trap 'as_root rm -f "$policy"' EXIT
        printf '#!/bin/sh\nexit 101\n' | as_root install -m 755 /dev/stdin "$policy"
    fi
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends --no-remove "$@" >&2
)

need_packages() {
    local package missing=()
    if ! command -v dpkg-query >/dev/null; then
        note "this is not Debian or Ubuntu, so nothing is installed; docs/guides/install.md lists what the build needs"
        return
    fi
    for package; do
        is_installed "$package" || missing+=("$package")
    done
    ((${#missing[@]} > 0)) || return 0

    note "installing with apt-get: ${missing[*]}"
    ((EUID == 0)) || command -v sudo >/dev/null || die "there is no sudo; install those packages as root and try again"
    as_root apt-get update -qq >&2 || note "apt-get update failed; going on with the package lists that are there"
    install_without_starting "${missing[@]}" || die "cannot install: ${missing[*]}"

    # The tests start their own copies, so these are not to start at the next boot either.
    for package in "${missing[@]}"; do
        if [[ $package =~ ^(munge|slurmdbd|slurmctld|slurmd|prometheus)$ ]] && command -v systemctl >/dev/null; then
            as_root systemctl --quiet disable "$package" || note "cannot disable the service $package"
        fi
    done
}
