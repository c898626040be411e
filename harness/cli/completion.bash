# Completion of cufault for bash. With the package bash-completion, what follows -- is completed too.
# shellcheck shell=bash

_cufault_options() {
    local reports='--json --junit --html'
    local runs="$reports --backend --out --timeout --seed --iteration --jobs --no-cache"
    local single="$runs --no-baseline --ready --drive"

    case $1 in
    run) echo "$single --cap --gdb" ;;
    sweep) echo "$single --cap --calls --no-fork --shard --all --resume" ;;
    stress) echo "$single --cap --calls --no-fork --shard --runs --for" ;;
    squeeze) echo "$single --from --to --step" ;;
    suite) echo "$runs --cap --no-fork --shard --filter --skip --list" ;;
    merge) echo "$reports --partial" ;;
    doctor) echo --backend ;;
    esac
}

# Takes the arguments of compgen.
_cufault_offer() {
    mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen "$@")
}

# _cufault_files WORD [PATTERN...]: the folders, and the files that fit a pattern.
_cufault_files() {
    local word=$1 pattern

    shift
    compopt -o filenames 2>/dev/null
    _cufault_offer -d -- "$word"
    for pattern; do
        _cufault_offer -f -X "!$pattern" -- "$word"
    done
}

_cufault() {
    local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} i

    COMPREPLY=()
    for ((i = 2; i < COMP_CWORD; i++)); do
        [ "${COMP_WORDS[i]}" = -- ] || continue
        if declare -F _command_offset >/dev/null; then
            _command_offset $((i + 1))
        else
            compopt -o bashdefault -o default 2>/dev/null
        fi
        return
    done
    if ((COMP_CWORD == 1)); then
        _cufault_offer -W 'run sweep stress squeeze suite merge check doctor calls --help --version' \
            -- "$word"
        return
    fi

    # Bash makes a word of the sign in --backend=sim.
    [ "$word" = = ] && word=
    [ "$previous" = = ] && previous=${COMP_WORDS[COMP_CWORD - 2]}
    case $previous in
    --backend) _cufault_offer -W 'gpu sim' -- "$word" ;;
    --calls)
        _cufault_offer -P "${word%"${word##*,}"}" -W 'alloc pinned handle map copy launch sync graph
            query init cufft cudnn cublas cusolver cusparse curand' -- "${word##*,}"
        ;;
    --json | --html) _cufault_files "$word" "*.${previous#--}" ;;
    --junit) _cufault_files "$word" '*.xml' ;;
    --out | -o) _cufault_files "$word" ;;
    --timeout | --seed | --iteration | --jobs | -j | --ready | --drive | --cap | --shard) ;;
    --runs | --for | --from | --to | --step | --filter | --skip) ;;
    *)
        case ${COMP_WORDS[1]}:$word in
        *:-* | doctor:* | calls:*) _cufault_offer -W "$(_cufault_options "${COMP_WORDS[1]}")" -- "$word" ;;
        merge:*) _cufault_files "$word" '*.json' ;;
        *) _cufault_files "$word" '*.yaml' '*.yml' ;;
        esac
        ;;
    esac
}

complete -F _cufault cufault
