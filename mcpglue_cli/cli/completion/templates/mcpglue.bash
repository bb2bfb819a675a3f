# Completion of mcpglue for bash. Made by `mcpglue completions bash`.

# Sets `entry` to a command's flags, or to the values at a position or after a flag: words, or
# an @source.
_mcpglue_lookup() {
    case $1 in
# TABLES
        *) entry=; return 1 ;;
    esac
}

# Sets `typed` to the unquoted words before the cursor, `current` to the word at it, and `quote`
# to a quote that is still open. Bash's own words are split at =, : and @, and keep their quotes.
_mcpglue_split() {
    local line=${COMP_LINE-${COMP_WORDS[*]}} character escaped= started= index
    line=${line:0:${COMP_POINT-${#line}}}
    for ((index = 0; index < ${#line}; index++)); do
        character=${line:index:1}
        if [[ $escaped ]]; then
            current+=$character escaped=
        elif [[ $character == \\ && $quote != \' ]]; then
            escaped=1
        elif [[ $character == "$quote" ]]; then
            quote=
        elif [[ ! $quote && $character == [\"\'] ]]; then
            quote=$character
        elif [[ ! $quote && $character == [[:space:]] ]]; then
            [[ $started ]] && typed+=("$current")
            current= started=
            continue
        else
            current+=$character
        fi
        started=1
    done
}

_mcpglue() {
    local typed=() current= quote= entry path=mcpglue position=0 flag= word rest candidates=()
    COMPREPLY=()
    _mcpglue_split
    for word in "${typed[@]:1}"; do
        if [[ $flag ]]; then
            flag=
        elif [[ $word == -* ]]; then
            _mcpglue_lookup "$path $word" && flag=$word
        elif _mcpglue_lookup "flags $path $word"; then
            path+=" $word"
        else
            position=$((position + 1))
        fi
    done
    local replaced=${2-${COMP_WORDS[COMP_CWORD]}}
    if [[ ! $flag && $current == --*=* ]]; then
        flag=${current%%=*} current=${current#*=}
    fi
    if [[ $flag ]]; then
        _mcpglue_lookup "$path $flag"
    elif [[ $current == -* ]] || ! _mcpglue_lookup "$position $path"; then
        _mcpglue_lookup "flags $path"
    fi
    case $entry in
        @files) compopt -o default ;;
        @directories) compopt -o dirnames ;;
        @*)
            mapfile -t candidates < <(printf '%s\n' "${typed[@]}" |
                "${typed[0]/#\~/$HOME}" completions --offer "${entry#@}" 2>/dev/null)
            ;;
        *) IFS=' ' read -ra candidates <<<"$entry" ;;
    esac
    for word in "${candidates[@]}"; do
        [[ $word == "$current"* ]] || continue
        rest=${word:${#current}}
        [[ $quote ]] || rest=${rest// /\\ }
        COMPREPLY+=("$replaced$rest")
    done
}

complete -F _mcpglue mcpglue
