# Completion of mcpglue for fish. Made by `mcpglue completions fish`.

# Whether the cursor is in this command and, if a position is given, at that argument.
function __mcpglue_at -a wanted wanted_position
    set -l path mcpglue
    set -l position 0
    set -l flag
    for word in (commandline -opc)[2..]
        if set -q flag[1]
            set flag
        else if contains -- "$path $word" $__mcpglue_valued
            set flag $word
        else if contains -- "$path $word" $__mcpglue_commands
            set path "$path $word"
        else if not string match -q -- '-*' $word
            set position (math $position + 1)
        end
    end
    test $path = $wanted; and contains -- "$wanted_position" '' $position
end

function __mcpglue_offer -a kind
    set -l typed (commandline -opc)
    set -l program (string replace -r '^~' $HOME -- $typed[1])
    type -q -- $program; and printf '%s\n' $typed | $program completions --offer $kind 2>/dev/null
end

set -g __mcpglue_commands
# The flags that take a value.
set -g __mcpglue_valued
complete -c mcpglue -f
# TABLES
