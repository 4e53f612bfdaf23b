# shellcheck shell=bash
# Installs programs and libraries that Debian does not have, from conda-forge. To be sourced after packages.sh.

# usage: conda_prefix PACKAGE=VERSION...
# Prints the folder that has them, under build/platforms. It is kept for the next time.
conda_prefix() {
    local prefix package
    prefix=$PWD/build/platforms/$(tr ' =' '+-' <<<"$*")
    if [[ ! -e $prefix/complete ]]; then
        command -v micromamba >/dev/null || die "install micromamba, which is needed to get from conda-forge: $*"
        note "installing from conda-forge: $*"
        rm -rf "$prefix"
        micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "$@" >&2 ||
            die "cannot install: $*"
        touch "$prefix/complete"
    fi
    for package; do
        note "using $(basename "$prefix/conda-meta/${package%=*}"-[0-9]* .json)"
    done
    echo "$prefix"
}
