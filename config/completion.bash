# shellcheck shell=bash
# bash completion for gpuledger. Commands, options and formats come from --help, so they match the binary.

_gpuledger_words() {
    local program=$1 command=$2 option=$3
    case $option in
    --period) echo yesterday last-month last-quarter last-year ;;
    --severity) echo notice warning error ;;
    --each) echo award account ;;
    --format)
        "$program" "$command" --help | sed -n 's/^ *--format=FORMAT//p' | grep -owE 'table|csv|json|html|pdf|xlsx|xdmod'
        ;;
    --by)
        case $command in
        report) "$program" report --help | sed -n 's/^Keys: //p' ;;
        reconcile) echo day hour ;;
        occupancy) echo node type partition ;;
        esac
        ;;
    esac
}

_gpuledger() {
    local program=${1/#\~/$HOME} current=$2 previous=$3 command=${COMP_WORDS[1]} words prefix=''
    # bash splits --format=csv into three words.
    [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
    [[ $current != = ]] || current=''

    if ((COMP_CWORD == 1)); then
        words="--help --version $("$program" --help | sed -nE '/^Commands:/,/^$/s/^  ([a-z]+) .*/\1/p')"
    elif [[ $current == -* ]]; then
        words=$("$program" "$command" --help 2>/dev/null | sed -nE 's/^  (-., )?(--[a-z-]+).*/\2/p')
    else
        words=$(_gpuledger_words "$program" "$command" "$previous" 2>/dev/null)
        [[ $current != *,* ]] || prefix=${current%,*},
    fi
    mapfile -t COMPREPLY < <(compgen -P "$prefix" -W "$words" -- "${current##*,}")
}

# Where there are no words to offer, bash offers file names.
complete -o default -F _gpuledger gpuledger
