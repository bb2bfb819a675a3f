# Completion of mcpglue for bash. Made by `mcpglue completions bash`.

# Sets `entry` to a command's flags, or to the values at a position or after a flag: words, or
# an @source.
_mcpglue_lookup() {
    case $1 in
        'flags mcpglue') entry='--version -C --workspace --nearest -h --help' ;;
        '0 mcpglue') entry='scan validate doctor diff status log explain add edit sync migrate pin allow trust lock approve login logout connect tools call serve control init setup completions env config presets' ;;
        'mcpglue -C'|'mcpglue --workspace') entry=@directories ;;
        'flags mcpglue scan') entry='--server --scope --recursive -C --workspace --presets --json --nearest -h --help' ;;
        '0 mcpglue scan') entry=@servers ;;
        'mcpglue scan --server') entry=@servers ;;
        'mcpglue scan --scope') entry='project local user' ;;
        'mcpglue scan -C'|'mcpglue scan --workspace') entry=@directories ;;
        'mcpglue scan --presets') entry=@files ;;
        'flags mcpglue validate') entry='--format --scope --strict --check-env --ignore --fix --dry-run --recursive -C --workspace --presets --json --nearest -h --help' ;;
        [0-9]*' mcpglue validate') entry=@files ;;
        'mcpglue validate --format') entry='text json github sarif' ;;
        'mcpglue validate --scope') entry='project local user' ;;
        'mcpglue validate --ignore') entry=@codes ;;
        'mcpglue validate -C'|'mcpglue validate --workspace') entry=@directories ;;
        'mcpglue validate --presets') entry=@files ;;
        'flags mcpglue doctor') entry='--client --server --connect -C --workspace --presets --json -h --help' ;;
        '0 mcpglue doctor') entry=@servers ;;
        'mcpglue doctor --client') entry=@presets ;;
        'mcpglue doctor --server') entry=@servers ;;
        'mcpglue doctor -C'|'mcpglue doctor --workspace') entry=@directories ;;
        'mcpglue doctor --presets') entry=@files ;;
        'flags mcpglue diff') entry='--format --check --recursive -C --workspace --presets --json --nearest -h --help' ;;
        '0 mcpglue diff') entry='' ;;
        'mcpglue diff --format') entry='text json markdown' ;;
        'mcpglue diff -C'|'mcpglue diff --workspace') entry=@directories ;;
        'mcpglue diff --presets') entry=@files ;;
        'flags mcpglue status') entry='-C --workspace --presets --json --nearest -h --help' ;;
        'mcpglue status -C'|'mcpglue status --workspace') entry=@directories ;;
        'mcpglue status --presets') entry=@files ;;
        'flags mcpglue log') entry='--server --since --follow --stats -C --workspace --presets --json --nearest -h --help' ;;
        '0 mcpglue log') entry=@servers ;;
        'mcpglue log --server') entry=@servers ;;
        'mcpglue log --since') entry='' ;;
        'mcpglue log -C'|'mcpglue log --workspace') entry=@directories ;;
        'mcpglue log --presets') entry=@files ;;
        'flags mcpglue explain') entry='-C --workspace --presets --json -h --help' ;;
        '0 mcpglue explain') entry=@codes ;;
        'mcpglue explain -C'|'mcpglue explain --workspace') entry=@directories ;;
        'mcpglue explain --presets') entry=@files ;;
        'flags mcpglue add') entry='--search --to --env --header --transport --remote --no-pin --overwrite --scope --dry-run -C --workspace --presets --json --nearest -h --help' ;;
        [0-9]*' mcpglue add') entry=@files ;;
        'mcpglue add --search') entry='' ;;
        'mcpglue add --to') entry=@presets ;;
        'mcpglue add --env') entry='' ;;
        'mcpglue add --header') entry='' ;;
        'mcpglue add --transport') entry='http sse' ;;
        'mcpglue add --scope') entry='project local user' ;;
        'mcpglue add -C'|'mcpglue add --workspace') entry=@directories ;;
        'mcpglue add --presets') entry=@files ;;
        'flags mcpglue edit') entry='--server --preset --scope --create --remove --rename --enable --disable --transport --command --arg --cwd --env --url --header --set --unset --dry-run --if-version --connect -C --workspace --presets --json --nearest -h --help' ;;
        '0 mcpglue edit') entry=@servers ;;
        'mcpglue edit --server') entry=@servers ;;
        'mcpglue edit --preset') entry=@presets ;;
        'mcpglue edit --scope') entry='project local user' ;;
        'mcpglue edit --rename') entry='' ;;
        'mcpglue edit --transport') entry='stdio http sse' ;;
        'mcpglue edit --command') entry='' ;;
        'mcpglue edit --arg') entry='' ;;
        'mcpglue edit --cwd') entry=@directories ;;
        'mcpglue edit --env') entry='' ;;
        'mcpglue edit --url') entry='' ;;
        'mcpglue edit --header') entry='' ;;
        'mcpglue edit --set') entry='' ;;
        'mcpglue edit --unset') entry=@fields ;;
        'mcpglue edit --if-version') entry='' ;;
        'mcpglue edit -C'|'mcpglue edit --workspace') entry=@directories ;;
        'mcpglue edit --presets') entry=@files ;;
        'flags mcpglue sync') entry='--from --to --prune --drop --with-secrets --check --dry-run --recursive -C --workspace --presets --json --nearest -h --help' ;;
        'mcpglue sync --from') entry=@presets ;;
        'mcpglue sync --to') entry=@presets ;;
        'mcpglue sync --drop') entry=@fields ;;
        'mcpglue sync -C'|'mcpglue sync --workspace') entry=@directories ;;
        'mcpglue sync --presets') entry=@files ;;
        'flags mcpglue migrate') entry='--to --server --all --from --from-scope --to-scope --copy --as --overwrite --drop --input --with-secrets --dry-run -C --workspace --presets --json --nearest -h --help' ;;
        '0 mcpglue migrate') entry=@servers ;;
        'mcpglue migrate --to') entry=@presets ;;
        'mcpglue migrate --server') entry=@servers ;;
        'mcpglue migrate --from') entry=@presets ;;
        'mcpglue migrate --from-scope') entry='project local user' ;;
        'mcpglue migrate --to-scope') entry='project local user' ;;
        'mcpglue migrate --as') entry='' ;;
        'mcpglue migrate --drop') entry=@fields ;;
        'mcpglue migrate --input') entry='' ;;
        'mcpglue migrate -C'|'mcpglue migrate --workspace') entry=@directories ;;
        'mcpglue migrate --presets') entry=@files ;;
        'flags mcpglue pin') entry='--server --upgrade --check --dry-run --recursive -C --workspace --presets --json --nearest -h --help' ;;
        [0-9]*' mcpglue pin') entry=@servers ;;
        'mcpglue pin --server') entry=@servers ;;
        'mcpglue pin -C'|'mcpglue pin --workspace') entry=@directories ;;
        'mcpglue pin --presets') entry=@files ;;
        'flags mcpglue allow') entry='--server --all --tool --all-tools --revoke --sandbox --read --write --host --no-sandbox -C --workspace --presets --json --nearest -h --help' ;;
        [0-9]*' mcpglue allow') entry=@servers ;;
        'mcpglue allow --server') entry=@servers ;;
        'mcpglue allow --tool') entry='' ;;
        'mcpglue allow --read') entry=@files ;;
        'mcpglue allow --write') entry=@files ;;
        'mcpglue allow --host') entry='' ;;
        'mcpglue allow -C'|'mcpglue allow --workspace') entry=@directories ;;
        'mcpglue allow --presets') entry=@files ;;
        'flags mcpglue trust') entry='--revoke --list -C --workspace --presets --json --nearest -h --help' ;;
        'mcpglue trust -C'|'mcpglue trust --workspace') entry=@directories ;;
        'mcpglue trust --presets') entry=@files ;;
        'flags mcpglue lock') entry='--server --check --personal -C --workspace --presets --json --nearest -h --help' ;;
        [0-9]*' mcpglue lock') entry=@servers ;;
        'mcpglue lock --server') entry=@servers ;;
        'mcpglue lock -C'|'mcpglue lock --workspace') entry=@directories ;;
        'mcpglue lock --presets') entry=@files ;;
        'flags mcpglue approve') entry='--future --reject -C --workspace --presets --json --nearest -h --help' ;;
        '0 mcpglue approve') entry='' ;;
        'mcpglue approve -C'|'mcpglue approve --workspace') entry=@directories ;;
        'mcpglue approve --presets') entry=@files ;;
        'flags mcpglue login') entry='--server --scope --no-browser --redirect-uri --timeout -C --workspace --presets --json --nearest -h --help' ;;
        '0 mcpglue login') entry=@servers ;;
        'mcpglue login --server') entry=@servers ;;
        'mcpglue login --scope') entry='' ;;
        'mcpglue login --redirect-uri') entry='' ;;
        'mcpglue login --timeout') entry='' ;;
        'mcpglue login -C'|'mcpglue login --workspace') entry=@directories ;;
        'mcpglue login --presets') entry=@files ;;
        'flags mcpglue logout') entry='--server --all -C --workspace --presets --json --nearest -h --help' ;;
        '0 mcpglue logout') entry=@servers ;;
        'mcpglue logout --server') entry=@servers ;;
        'mcpglue logout -C'|'mcpglue logout --workspace') entry=@directories ;;
        'mcpglue logout --presets') entry=@files ;;
        'flags mcpglue connect') entry='--server --once -C --workspace --presets --json --nearest -h --help' ;;
        [0-9]*' mcpglue connect') entry=@servers ;;
        'mcpglue connect --server') entry=@servers ;;
        'mcpglue connect -C'|'mcpglue connect --workspace') entry=@directories ;;
        'mcpglue connect --presets') entry=@files ;;
        'flags mcpglue tools') entry='--server -C --workspace --presets --json --nearest -h --help' ;;
        [0-9]*' mcpglue tools') entry=@servers ;;
        'mcpglue tools --server') entry=@servers ;;
        'mcpglue tools -C'|'mcpglue tools --workspace') entry=@directories ;;
        'mcpglue tools --presets') entry=@files ;;
        'flags mcpglue call') entry='--args --unmasked -C --workspace --presets --json --nearest -h --help' ;;
        '0 mcpglue call') entry=@servers ;;
        '1 mcpglue call') entry='' ;;
        [0-9]*' mcpglue call') entry='' ;;
        'mcpglue call --args') entry='' ;;
        'mcpglue call -C'|'mcpglue call --workspace') entry=@directories ;;
        'mcpglue call --presets') entry=@files ;;
        'flags mcpglue serve') entry='--http --server --no-prefix --plugins --lazy --wait --search --follow-worktree --only-inside -C --workspace --presets --nearest -h --help' ;;
        [0-9]*' mcpglue serve') entry=@servers ;;
        'mcpglue serve --http') entry='' ;;
        'mcpglue serve --server') entry=@servers ;;
        'mcpglue serve --wait') entry='' ;;
        'mcpglue serve -C'|'mcpglue serve --workspace') entry=@directories ;;
        'mcpglue serve --presets') entry=@files ;;
        'flags mcpglue control') entry='--server --session -C --workspace --presets --json --nearest -h --help' ;;
        '0 mcpglue control') entry='connect disconnect retry reload auto' ;;
        '1 mcpglue control') entry=@servers ;;
        'mcpglue control --server') entry=@servers ;;
        'mcpglue control --session') entry=@sessions ;;
        'mcpglue control -C'|'mcpglue control --workspace') entry=@directories ;;
        'mcpglue control --presets') entry=@files ;;
        'flags mcpglue init') entry='--client --dry-run -C --workspace --presets --json -h --help' ;;
        'mcpglue init --client') entry=@presets ;;
        'mcpglue init -C'|'mcpglue init --workspace') entry=@directories ;;
        'mcpglue init --presets') entry=@files ;;
        'flags mcpglue setup') entry='--search --undo --dry-run -C --workspace --presets --json --nearest -h --help' ;;
        '0 mcpglue setup') entry=@presets ;;
        'mcpglue setup -C'|'mcpglue setup --workspace') entry=@directories ;;
        'mcpglue setup --presets') entry=@files ;;
        'flags mcpglue completions') entry='--into -C --workspace --presets -h --help' ;;
        '0 mcpglue completions') entry='bash zsh fish' ;;
        'mcpglue completions --into') entry=@directories ;;
        'mcpglue completions -C'|'mcpglue completions --workspace') entry=@directories ;;
        'mcpglue completions --presets') entry=@files ;;
        'flags mcpglue env') entry='--check -C --workspace --presets --json --nearest -h --help' ;;
        '0 mcpglue env') entry='list set unset run' ;;
        'mcpglue env -C'|'mcpglue env --workspace') entry=@directories ;;
        'mcpglue env --presets') entry=@files ;;
        'flags mcpglue env list') entry='--check -C --workspace --presets --json --nearest -h --help' ;;
        'mcpglue env list -C'|'mcpglue env list --workspace') entry=@directories ;;
        'mcpglue env list --presets') entry=@files ;;
        'flags mcpglue env set') entry='--file --command -C --workspace --presets --json --nearest -h --help' ;;
        [0-9]*' mcpglue env set') entry=@variables ;;
        'mcpglue env set --command') entry='' ;;
        'mcpglue env set -C'|'mcpglue env set --workspace') entry=@directories ;;
        'mcpglue env set --presets') entry=@files ;;
        'flags mcpglue env unset') entry='-C --workspace --presets --json --nearest -h --help' ;;
        [0-9]*' mcpglue env unset') entry=@stored ;;
        'mcpglue env unset -C'|'mcpglue env unset --workspace') entry=@directories ;;
        'mcpglue env unset --presets') entry=@files ;;
        'flags mcpglue env run') entry='-C --workspace --presets --nearest -h --help' ;;
        [0-9]*' mcpglue env run') entry='' ;;
        'mcpglue env run -C'|'mcpglue env run --workspace') entry=@directories ;;
        'mcpglue env run --presets') entry=@files ;;
        'flags mcpglue config') entry='-h --help' ;;
        '0 mcpglue config') entry='list get set unset path' ;;
        'flags mcpglue config list') entry='-C --workspace --presets --json -h --help' ;;
        'mcpglue config list -C'|'mcpglue config list --workspace') entry=@directories ;;
        'mcpglue config list --presets') entry=@files ;;
        'flags mcpglue config get') entry='-C --workspace --presets --json -h --help' ;;
        '0 mcpglue config get') entry=@settings ;;
        'mcpglue config get -C'|'mcpglue config get --workspace') entry=@directories ;;
        'mcpglue config get --presets') entry=@files ;;
        'flags mcpglue config set') entry='--env -C --workspace --presets --json -h --help' ;;
        '0 mcpglue config set') entry=@settings ;;
        [0-9]*' mcpglue config set') entry='' ;;
        'mcpglue config set -C'|'mcpglue config set --workspace') entry=@directories ;;
        'mcpglue config set --presets') entry=@files ;;
        'flags mcpglue config unset') entry='-C --workspace --presets --json -h --help' ;;
        '0 mcpglue config unset') entry=@settings ;;
        'mcpglue config unset -C'|'mcpglue config unset --workspace') entry=@directories ;;
        'mcpglue config unset --presets') entry=@files ;;
        'flags mcpglue config path') entry='-C --workspace --presets --json -h --help' ;;
        'mcpglue config path -C'|'mcpglue config path --workspace') entry=@directories ;;
        'mcpglue config path --presets') entry=@files ;;
        'flags mcpglue presets') entry='-h --help' ;;
        '0 mcpglue presets') entry='list show enable disable add remove' ;;
        'flags mcpglue presets list') entry='-C --workspace --presets --json --nearest -h --help' ;;
        'mcpglue presets list -C'|'mcpglue presets list --workspace') entry=@directories ;;
        'mcpglue presets list --presets') entry=@files ;;
        'flags mcpglue presets show') entry='-C --workspace --presets --json --nearest -h --help' ;;
        '0 mcpglue presets show') entry=@all-presets ;;
        'mcpglue presets show -C'|'mcpglue presets show --workspace') entry=@directories ;;
        'mcpglue presets show --presets') entry=@files ;;
        'flags mcpglue presets enable') entry='-C --workspace --presets --json --nearest -h --help' ;;
        '0 mcpglue presets enable') entry=@all-presets ;;
        'mcpglue presets enable -C'|'mcpglue presets enable --workspace') entry=@directories ;;
        'mcpglue presets enable --presets') entry=@files ;;
        'flags mcpglue presets disable') entry='-C --workspace --presets --json --nearest -h --help' ;;
        '0 mcpglue presets disable') entry=@all-presets ;;
        'mcpglue presets disable -C'|'mcpglue presets disable --workspace') entry=@directories ;;
        'mcpglue presets disable --presets') entry=@files ;;
        'flags mcpglue presets add') entry='--file --format --servers-path --field --extends --dialect --interpolation --overwrite -C --workspace --presets --json --nearest -h --help' ;;
        '0 mcpglue presets add') entry='' ;;
        'mcpglue presets add --file') entry=@files ;;
        'mcpglue presets add --format') entry='json jsonc json5 toml yaml' ;;
        'mcpglue presets add --servers-path') entry='' ;;
        'mcpglue presets add --field') entry='' ;;
        'mcpglue presets add --extends') entry=@presets ;;
        'mcpglue presets add --dialect') entry='standard codex gemini' ;;
        'mcpglue presets add --interpolation') entry='standard shell none' ;;
        'mcpglue presets add -C'|'mcpglue presets add --workspace') entry=@directories ;;
        'mcpglue presets add --presets') entry=@files ;;
        'flags mcpglue presets remove') entry='-C --workspace --presets --json --nearest -h --help' ;;
        '0 mcpglue presets remove') entry=@all-presets ;;
        'mcpglue presets remove -C'|'mcpglue presets remove --workspace') entry=@directories ;;
        'mcpglue presets remove --presets') entry=@files ;;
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
