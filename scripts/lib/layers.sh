# shellcheck shell=bash
# Which folder of src/ may include which. To be sourced.

# A folder may also use whatever those that it names may use.
declare -A MAY_USE=(
    [base]=''
    [model]='base'
    [slurm]='model'
    [source]='slurm'
    [placement]='model'
    [reconcile]='slurm'
    [billing]='model'
    [usage]='billing placement'
    [ledger]='model'
    [periods]='usage ledger'
    [engine]='source reconcile periods'
    [format]='base'
    [report]='reconcile periods format'
    [config]='billing'
    [cli]='engine report config'
)

# Headers that only the files under one path may include.
declare -A PRIVATE_TO=(
    [sqlite3.h]=src/ledger/
    [ledger/sqlite/]=src/ledger/
    [format/table_private.h]=src/format/
    [mysql.h]=src/source/server/
    [source/source_kind.h]=src/source/
    [source/database/]=src/source/
    [source/dump/]=src/source/
    [source/sacct/]=src/source/
    [source/server/]=src/source/
)

may_use() {
    local next
    [[ $1 == "$2" ]] && return
    for next in ${MAY_USE[$1]}; do
        may_use "$next" "$2" && return
    done
    return 1
}

# Prints each #include that breaks a rule, and fails if there is one.
check_layers() {
    local file line quote header folder private status=0
    while IFS=: read -r file line quote header; do
        folder=${file#src/} folder=${folder%%/*}
        if [[ ! -v MAY_USE[$folder] ]]; then
            echo "$file: src/$folder is not in scripts/lib/layers.sh" && status=1
        elif [[ ($quote == '"' && $header != embedded.h) || -e src/$header ]] &&
            { [[ $header == *..* ]] || ! may_use "$folder" "${header%%/*}"; }; then
            echo "$file:$line: $folder/ may not include $header" && status=1
        fi
        for private in "${!PRIVATE_TO[@]}"; do
            if [[ $header == "$private"* && $file != "${PRIVATE_TO[$private]}"* ]]; then
                echo "$file:$line: only ${PRIVATE_TO[$private]} may include $header" && status=1
            fi
        done
    done < <(grep -HnE '^ *# *include' "$@" /dev/null | sed -E 's/ *# *include *(.)([^">]*).*/\1:\2/')
    return $status
}

# A column that a migration adds must not shift another, so no statement may rely on the order of a table's columns.
check_named_columns() {
    ! grep -HniE '(SELECT( DISTINCT)?|,) +(\w+\.)?\*|INTO +\w+( +(VALUES|SELECT)| *$)' "$@" /dev/null |
        sed 's/$/  <- name the columns/' | grep .
}
