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

set -a __mcpglue_commands 'mcpglue'
complete -c mcpglue -n '__mcpglue_at "mcpglue" 0' -a scan -d 'List the declared servers, and where their copies differ'
complete -c mcpglue -n '__mcpglue_at "mcpglue" 0' -a validate -d 'Check the files for mistakes and risks, and repair some'
complete -c mcpglue -n '__mcpglue_at "mcpglue" 0' -a doctor -d 'Show which servers each client loads here, and why not others'
complete -c mcpglue -n '__mcpglue_at "mcpglue" 0' -a diff -d 'Show how the servers changed since a commit, and the risk'
complete -c mcpglue -n '__mcpglue_at "mcpglue" 0' -a status -d 'Show the declarations, the grants and the live sessions'
complete -c mcpglue -n '__mcpglue_at "mcpglue" 0' -a log -d 'Show this workspace\'s tool calls, edits and grants'
complete -c mcpglue -n '__mcpglue_at "mcpglue" 0' -a explain -d 'Explain the code of an error or a warning'
complete -c mcpglue -n '__mcpglue_at "mcpglue" 0' -a add -d 'Add a server to every client\'s file'
complete -c mcpglue -n '__mcpglue_at "mcpglue" 0' -a edit -d 'Change, create, remove or rename a server'
complete -c mcpglue -n '__mcpglue_at "mcpglue" 0' -a sync -d 'Give every client\'s file the same servers'
complete -c mcpglue -n '__mcpglue_at "mcpglue" 0' -a migrate -d 'Move or copy servers to another client\'s file'
complete -c mcpglue -n '__mcpglue_at "mcpglue" 0' -a pin -d 'Pin each npm and PyPI package to its current version'
complete -c mcpglue -n '__mcpglue_at "mcpglue" 0' -a allow -d 'Let servers start, as they are declared now'
complete -c mcpglue -n '__mcpglue_at "mcpglue" 0' -a trust -d 'Let every server in this directory run, now and in future'
complete -c mcpglue -n '__mcpglue_at "mcpglue" 0' -a lock -d 'Record the servers\' tools, and hold back any that change'
complete -c mcpglue -n '__mcpglue_at "mcpglue" 0' -a approve -d 'Approve or refuse a plugin version that has a view'
complete -c mcpglue -n '__mcpglue_at "mcpglue" 0' -a login -d 'Sign in to a remote server with OAuth, in your browser'
complete -c mcpglue -n '__mcpglue_at "mcpglue" 0' -a logout -d 'Sign out of a remote server'
complete -c mcpglue -n '__mcpglue_at "mcpglue" 0' -a connect -d 'Start the allowed servers, and keep them connected'
complete -c mcpglue -n '__mcpglue_at "mcpglue" 0' -a tools -d 'List the allowed servers\' tools, and their cost in tokens'
complete -c mcpglue -n '__mcpglue_at "mcpglue" 0' -a call -d 'Call one tool of an allowed server, and print its result'
complete -c mcpglue -n '__mcpglue_at "mcpglue" 0' -a serve -d 'Serve the allowed servers to any MCP client, as one server'
complete -c mcpglue -n '__mcpglue_at "mcpglue" 0' -a control -d 'Start, stop or retry the servers of a running session'
complete -c mcpglue -n '__mcpglue_at "mcpglue" 0' -a init -d 'Write the team file, .mcpglue.toml, from what is declared'
complete -c mcpglue -n '__mcpglue_at "mcpglue" 0' -a setup -d 'Make a client get its servers through `mcpglue serve`'
complete -c mcpglue -n '__mcpglue_at "mcpglue" 0' -a completions -d 'Print the completion script for a shell'
complete -c mcpglue -n '__mcpglue_at "mcpglue" 0' -a env -d 'List the variables that servers need, and store their values'
complete -c mcpglue -n '__mcpglue_at "mcpglue" 0' -a config -d 'Read and change your settings'
complete -c mcpglue -n '__mcpglue_at "mcpglue" 0' -a presets -d 'Choose which files are read, and describe new ones'
complete -c mcpglue -n '__mcpglue_at "mcpglue"' -l version -d 'Print the version'
complete -c mcpglue -n '__mcpglue_at "mcpglue"' -s C -l workspace -x -a '(__fish_complete_directories)' -d 'Work in this directory'
complete -c mcpglue -n '__mcpglue_at "mcpglue"' -l nearest -d 'If nothing is declared here, use the workspace above'
complete -c mcpglue -n '__mcpglue_at "mcpglue"' -s h -l help -d 'Show the help'
set -a __mcpglue_valued 'mcpglue '{-C,--workspace}

set -a __mcpglue_commands 'mcpglue scan'
complete -c mcpglue -n '__mcpglue_at "mcpglue scan" 0' -a '(__mcpglue_offer servers)'
complete -c mcpglue -n '__mcpglue_at "mcpglue scan"' -l server -x -a '(__mcpglue_offer servers)' -d 'Show this server in full'
complete -c mcpglue -n '__mcpglue_at "mcpglue scan"' -l scope -x -a 'project local user' -d 'The repository\'s files, or your own: local is yours for this project'
complete -c mcpglue -n '__mcpglue_at "mcpglue scan"' -l recursive -d 'Take every workspace below, except what git ignores'
complete -c mcpglue -n '__mcpglue_at "mcpglue scan"' -s C -l workspace -x -a '(__fish_complete_directories)' -d 'The workspace'
complete -c mcpglue -n '__mcpglue_at "mcpglue scan"' -l presets -r -F -d 'Also use the [[presets]] of this TOML file'
complete -c mcpglue -n '__mcpglue_at "mcpglue scan"' -l json -d 'Print JSON'
complete -c mcpglue -n '__mcpglue_at "mcpglue scan"' -l nearest -d 'If nothing is declared here, use the workspace above'
complete -c mcpglue -n '__mcpglue_at "mcpglue scan"' -s h -l help -d 'Show the help'
set -a __mcpglue_valued 'mcpglue scan '{--server,--scope,-C,--workspace,--presets}

set -a __mcpglue_commands 'mcpglue validate'
complete -c mcpglue -n '__mcpglue_at "mcpglue validate"' -F
complete -c mcpglue -n '__mcpglue_at "mcpglue validate"' -l format -x -a 'text json github sarif' -d 'How to print findings'
complete -c mcpglue -n '__mcpglue_at "mcpglue validate"' -l scope -x -a 'project local user' -d 'The repository\'s files, or your own: local is yours for this project'
complete -c mcpglue -n '__mcpglue_at "mcpglue validate"' -l strict -d 'Fail on warnings too'
complete -c mcpglue -n '__mcpglue_at "mcpglue validate"' -l check-env -d 'Also report unset variables, envFiles and programs'
complete -c mcpglue -n '__mcpglue_at "mcpglue validate"' -l ignore -x -a '(__mcpglue_offer codes)' -d 'Do not report this code'
complete -c mcpglue -n '__mcpglue_at "mcpglue validate"' -l fix -d 'Make the repairs whose meaning is certain'
complete -c mcpglue -n '__mcpglue_at "mcpglue validate"' -l dry-run -d 'With --fix: print the diff and change nothing'
complete -c mcpglue -n '__mcpglue_at "mcpglue validate"' -l recursive -d 'Take every workspace below, except what git ignores'
complete -c mcpglue -n '__mcpglue_at "mcpglue validate"' -s C -l workspace -x -a '(__fish_complete_directories)' -d 'The workspace'
complete -c mcpglue -n '__mcpglue_at "mcpglue validate"' -l presets -r -F -d 'Also use the [[presets]] of this TOML file'
complete -c mcpglue -n '__mcpglue_at "mcpglue validate"' -l json -d 'Print JSON'
complete -c mcpglue -n '__mcpglue_at "mcpglue validate"' -l nearest -d 'If nothing is declared here, use the workspace above'
complete -c mcpglue -n '__mcpglue_at "mcpglue validate"' -s h -l help -d 'Show the help'
set -a __mcpglue_valued 'mcpglue validate '{--format,--scope,--ignore,-C,--workspace,--presets}

set -a __mcpglue_commands 'mcpglue doctor'
complete -c mcpglue -n '__mcpglue_at "mcpglue doctor" 0' -a '(__mcpglue_offer servers)'
complete -c mcpglue -n '__mcpglue_at "mcpglue doctor"' -l client -x -a '(__mcpglue_offer presets)' -d 'Only this client'
complete -c mcpglue -n '__mcpglue_at "mcpglue doctor"' -l server -x -a '(__mcpglue_offer servers)' -d 'Only this server, in full'
complete -c mcpglue -n '__mcpglue_at "mcpglue doctor"' -l connect -d 'Also start the allowed servers as each client would'
complete -c mcpglue -n '__mcpglue_at "mcpglue doctor"' -s C -l workspace -x -a '(__fish_complete_directories)' -d 'The workspace'
complete -c mcpglue -n '__mcpglue_at "mcpglue doctor"' -l presets -r -F -d 'Also use the [[presets]] of this TOML file'
complete -c mcpglue -n '__mcpglue_at "mcpglue doctor"' -l json -d 'Print JSON'
complete -c mcpglue -n '__mcpglue_at "mcpglue doctor"' -s h -l help -d 'Show the help'
set -a __mcpglue_valued 'mcpglue doctor '{--client,--server,-C,--workspace,--presets}

set -a __mcpglue_commands 'mcpglue diff'
complete -c mcpglue -n '__mcpglue_at "mcpglue diff"' -l format -x -a 'text json markdown' -d 'How to print the changes'
complete -c mcpglue -n '__mcpglue_at "mcpglue diff"' -l check -d 'Exit 1 if a change is of high risk'
complete -c mcpglue -n '__mcpglue_at "mcpglue diff"' -l recursive -d 'Take every workspace below, except what git ignores'
complete -c mcpglue -n '__mcpglue_at "mcpglue diff"' -s C -l workspace -x -a '(__fish_complete_directories)' -d 'The workspace'
complete -c mcpglue -n '__mcpglue_at "mcpglue diff"' -l presets -r -F -d 'Also use the [[presets]] of this TOML file'
complete -c mcpglue -n '__mcpglue_at "mcpglue diff"' -l json -d 'Print JSON'
complete -c mcpglue -n '__mcpglue_at "mcpglue diff"' -l nearest -d 'If nothing is declared here, use the workspace above'
complete -c mcpglue -n '__mcpglue_at "mcpglue diff"' -s h -l help -d 'Show the help'
set -a __mcpglue_valued 'mcpglue diff '{--format,-C,--workspace,--presets}

set -a __mcpglue_commands 'mcpglue status'
complete -c mcpglue -n '__mcpglue_at "mcpglue status"' -s C -l workspace -x -a '(__fish_complete_directories)' -d 'The workspace'
complete -c mcpglue -n '__mcpglue_at "mcpglue status"' -l presets -r -F -d 'Also use the [[presets]] of this TOML file'
complete -c mcpglue -n '__mcpglue_at "mcpglue status"' -l json -d 'Print JSON'
complete -c mcpglue -n '__mcpglue_at "mcpglue status"' -l nearest -d 'If nothing is declared here, use the workspace above'
complete -c mcpglue -n '__mcpglue_at "mcpglue status"' -s h -l help -d 'Show the help'
set -a __mcpglue_valued 'mcpglue status '{-C,--workspace,--presets}

set -a __mcpglue_commands 'mcpglue log'
complete -c mcpglue -n '__mcpglue_at "mcpglue log" 0' -a '(__mcpglue_offer servers)'
complete -c mcpglue -n '__mcpglue_at "mcpglue log"' -l server -x -a '(__mcpglue_offer servers)' -d 'Only this server'
complete -c mcpglue -n '__mcpglue_at "mcpglue log"' -l since -x -d 'Such as 30m, 2h, 7d, today or 2026-01-31'
complete -c mcpglue -n '__mcpglue_at "mcpglue log"' -l follow -d 'Go on printing what happens, until Ctrl-C'
complete -c mcpglue -n '__mcpglue_at "mcpglue log"' -l stats -d 'Each tool\'s use, errors and latency, and the unused tools'
complete -c mcpglue -n '__mcpglue_at "mcpglue log"' -s C -l workspace -x -a '(__fish_complete_directories)' -d 'The workspace'
complete -c mcpglue -n '__mcpglue_at "mcpglue log"' -l presets -r -F -d 'Also use the [[presets]] of this TOML file'
complete -c mcpglue -n '__mcpglue_at "mcpglue log"' -l json -d 'Print JSON'
complete -c mcpglue -n '__mcpglue_at "mcpglue log"' -l nearest -d 'If nothing is declared here, use the workspace above'
complete -c mcpglue -n '__mcpglue_at "mcpglue log"' -s h -l help -d 'Show the help'
set -a __mcpglue_valued 'mcpglue log '{--server,--since,-C,--workspace,--presets}

set -a __mcpglue_commands 'mcpglue explain'
complete -c mcpglue -n '__mcpglue_at "mcpglue explain" 0' -a '(__mcpglue_offer codes)'
complete -c mcpglue -n '__mcpglue_at "mcpglue explain"' -s C -l workspace -x -a '(__fish_complete_directories)' -d 'The workspace'
complete -c mcpglue -n '__mcpglue_at "mcpglue explain"' -l presets -r -F -d 'Also use the [[presets]] of this TOML file'
complete -c mcpglue -n '__mcpglue_at "mcpglue explain"' -l json -d 'Print JSON'
complete -c mcpglue -n '__mcpglue_at "mcpglue explain"' -s h -l help -d 'Show the help'
set -a __mcpglue_valued 'mcpglue explain '{-C,--workspace,--presets}

set -a __mcpglue_commands 'mcpglue add'
complete -c mcpglue -n '__mcpglue_at "mcpglue add"' -F
complete -c mcpglue -n '__mcpglue_at "mcpglue add"' -l search -x -d 'Search the MCP registry, and add nothing'
complete -c mcpglue -n '__mcpglue_at "mcpglue add"' -l to -x -a '(__mcpglue_offer presets)' -d 'Only this client\'s file'
complete -c mcpglue -n '__mcpglue_at "mcpglue add"' -l env -x -d 'Set a variable'
complete -c mcpglue -n '__mcpglue_at "mcpglue add"' -l header -x -d 'Set a header'
complete -c mcpglue -n '__mcpglue_at "mcpglue add"' -l transport -x -a 'http sse' -d 'The protocol of a server with a URL'
complete -c mcpglue -n '__mcpglue_at "mcpglue add"' -l remote -d 'Use a registry server\'s URL, not its package'
complete -c mcpglue -n '__mcpglue_at "mcpglue add"' -l no-pin -d 'Do not pin the package\'s version'
complete -c mcpglue -n '__mcpglue_at "mcpglue add"' -l overwrite -d 'Replace a server of that name'
complete -c mcpglue -n '__mcpglue_at "mcpglue add"' -l scope -x -a 'project local user' -d 'The repository\'s files, or your own: local is yours for this project'
complete -c mcpglue -n '__mcpglue_at "mcpglue add"' -l dry-run -d 'Print the diff and change nothing'
complete -c mcpglue -n '__mcpglue_at "mcpglue add"' -s C -l workspace -x -a '(__fish_complete_directories)' -d 'The workspace'
complete -c mcpglue -n '__mcpglue_at "mcpglue add"' -l presets -r -F -d 'Also use the [[presets]] of this TOML file'
complete -c mcpglue -n '__mcpglue_at "mcpglue add"' -l json -d 'Print JSON'
complete -c mcpglue -n '__mcpglue_at "mcpglue add"' -l nearest -d 'If nothing is declared here, use the workspace above'
complete -c mcpglue -n '__mcpglue_at "mcpglue add"' -s h -l help -d 'Show the help'
set -a __mcpglue_valued 'mcpglue add '{--search,--to,--env,--header,--transport,--scope,-C,--workspace,--presets}

set -a __mcpglue_commands 'mcpglue edit'
complete -c mcpglue -n '__mcpglue_at "mcpglue edit" 0' -a '(__mcpglue_offer servers)'
complete -c mcpglue -n '__mcpglue_at "mcpglue edit"' -l server -x -a '(__mcpglue_offer servers)' -d 'The server'
complete -c mcpglue -n '__mcpglue_at "mcpglue edit"' -l preset -x -a '(__mcpglue_offer presets)' -d 'Only this preset\'s file'
complete -c mcpglue -n '__mcpglue_at "mcpglue edit"' -l scope -x -a 'project local user' -d 'The repository\'s files, or your own: local is yours for this project'
complete -c mcpglue -n '__mcpglue_at "mcpglue edit"' -l create -d 'Add the server'
complete -c mcpglue -n '__mcpglue_at "mcpglue edit"' -l remove -d 'Take the server out'
complete -c mcpglue -n '__mcpglue_at "mcpglue edit"' -l rename -x -d 'Give it this name'
complete -c mcpglue -n '__mcpglue_at "mcpglue edit"' -l enable -d 'Switch it on'
complete -c mcpglue -n '__mcpglue_at "mcpglue edit"' -l disable -d 'Switch it off'
complete -c mcpglue -n '__mcpglue_at "mcpglue edit"' -l transport -x -a 'stdio http sse' -d 'stdio, http or sse'
complete -c mcpglue -n '__mcpglue_at "mcpglue edit"' -l command -x -d 'The program to run'
complete -c mcpglue -n '__mcpglue_at "mcpglue edit"' -l arg -x -d 'An argument'
complete -c mcpglue -n '__mcpglue_at "mcpglue edit"' -l cwd -x -a '(__fish_complete_directories)' -d 'The directory to run in'
complete -c mcpglue -n '__mcpglue_at "mcpglue edit"' -l env -x -d 'Set a variable'
complete -c mcpglue -n '__mcpglue_at "mcpglue edit"' -l url -x -d 'The server\'s URL'
complete -c mcpglue -n '__mcpglue_at "mcpglue edit"' -l header -x -d 'Set a header'
complete -c mcpglue -n '__mcpglue_at "mcpglue edit"' -l set -x -d 'Set a field, or a part such as args.0'
complete -c mcpglue -n '__mcpglue_at "mcpglue edit"' -l unset -x -a '(__mcpglue_offer fields)' -d 'Remove a field, or a part such as env.TOKEN'
complete -c mcpglue -n '__mcpglue_at "mcpglue edit"' -l dry-run -d 'Print the diff and change nothing'
complete -c mcpglue -n '__mcpglue_at "mcpglue edit"' -l if-version -x -d 'Refuse unless the file is at this version'
complete -c mcpglue -n '__mcpglue_at "mcpglue edit"' -l connect -d 'Then connect it'
complete -c mcpglue -n '__mcpglue_at "mcpglue edit"' -s C -l workspace -x -a '(__fish_complete_directories)' -d 'The workspace'
complete -c mcpglue -n '__mcpglue_at "mcpglue edit"' -l presets -r -F -d 'Also use the [[presets]] of this TOML file'
complete -c mcpglue -n '__mcpglue_at "mcpglue edit"' -l json -d 'Print JSON'
complete -c mcpglue -n '__mcpglue_at "mcpglue edit"' -l nearest -d 'If nothing is declared here, use the workspace above'
complete -c mcpglue -n '__mcpglue_at "mcpglue edit"' -s h -l help -d 'Show the help'
set -a __mcpglue_valued 'mcpglue edit '{--server,--preset,--scope,--rename,--transport,--command,--arg,--cwd,--env,--url,--header,--set,--unset,--if-version,-C,--workspace,--presets}

set -a __mcpglue_commands 'mcpglue sync'
complete -c mcpglue -n '__mcpglue_at "mcpglue sync"' -l from -x -a '(__mcpglue_offer presets)' -d 'The client whose copies are right'
complete -c mcpglue -n '__mcpglue_at "mcpglue sync"' -l to -x -a '(__mcpglue_offer presets)' -d 'Write only this client\'s file'
complete -c mcpglue -n '__mcpglue_at "mcpglue sync"' -l prune -d 'Remove the servers that --from does not have'
complete -c mcpglue -n '__mcpglue_at "mcpglue sync"' -l drop -x -a '(__mcpglue_offer fields)' -d 'Agree to go without this field'
complete -c mcpglue -n '__mcpglue_at "mcpglue sync"' -l with-secrets -d 'Carry inline credentials into other files too'
complete -c mcpglue -n '__mcpglue_at "mcpglue sync"' -l check -d 'Exit 1 if a sync would change a file, or copies conflict'
complete -c mcpglue -n '__mcpglue_at "mcpglue sync"' -l dry-run -d 'Print the diff and change nothing'
complete -c mcpglue -n '__mcpglue_at "mcpglue sync"' -l recursive -d 'Take every workspace below, except what git ignores'
complete -c mcpglue -n '__mcpglue_at "mcpglue sync"' -s C -l workspace -x -a '(__fish_complete_directories)' -d 'The workspace'
complete -c mcpglue -n '__mcpglue_at "mcpglue sync"' -l presets -r -F -d 'Also use the [[presets]] of this TOML file'
complete -c mcpglue -n '__mcpglue_at "mcpglue sync"' -l json -d 'Print JSON'
complete -c mcpglue -n '__mcpglue_at "mcpglue sync"' -l nearest -d 'If nothing is declared here, use the workspace above'
complete -c mcpglue -n '__mcpglue_at "mcpglue sync"' -s h -l help -d 'Show the help'
set -a __mcpglue_valued 'mcpglue sync '{--from,--to,--drop,-C,--workspace,--presets}

set -a __mcpglue_commands 'mcpglue migrate'
complete -c mcpglue -n '__mcpglue_at "mcpglue migrate" 0' -a '(__mcpglue_offer servers)'
complete -c mcpglue -n '__mcpglue_at "mcpglue migrate"' -l to -x -a '(__mcpglue_offer presets)' -d 'The client to write to'
complete -c mcpglue -n '__mcpglue_at "mcpglue migrate"' -l server -x -a '(__mcpglue_offer servers)' -d 'The server'
complete -c mcpglue -n '__mcpglue_at "mcpglue migrate"' -l all -d 'Every server'
complete -c mcpglue -n '__mcpglue_at "mcpglue migrate"' -l from -x -a '(__mcpglue_offer presets)' -d 'The client whose copy is taken'
complete -c mcpglue -n '__mcpglue_at "mcpglue migrate"' -l from-scope -x -a 'project local user' -d 'Where it is now'
complete -c mcpglue -n '__mcpglue_at "mcpglue migrate"' -l to-scope -x -a 'project local user' -d 'Where it goes'
complete -c mcpglue -n '__mcpglue_at "mcpglue migrate"' -l copy -d 'Keep the source'
complete -c mcpglue -n '__mcpglue_at "mcpglue migrate"' -l as -x -d 'Its name in the target'
complete -c mcpglue -n '__mcpglue_at "mcpglue migrate"' -l overwrite -d 'Replace an entry of that name in the target'
complete -c mcpglue -n '__mcpglue_at "mcpglue migrate"' -l drop -x -a '(__mcpglue_offer fields)' -d 'Agree to go without this field'
complete -c mcpglue -n '__mcpglue_at "mcpglue migrate"' -l input -x -d 'Take ${input:ID} from a variable'
complete -c mcpglue -n '__mcpglue_at "mcpglue migrate"' -l with-secrets -d 'Carry inline credentials into other files too'
complete -c mcpglue -n '__mcpglue_at "mcpglue migrate"' -l dry-run -d 'Print the diff and change nothing'
complete -c mcpglue -n '__mcpglue_at "mcpglue migrate"' -s C -l workspace -x -a '(__fish_complete_directories)' -d 'The workspace'
complete -c mcpglue -n '__mcpglue_at "mcpglue migrate"' -l presets -r -F -d 'Also use the [[presets]] of this TOML file'
complete -c mcpglue -n '__mcpglue_at "mcpglue migrate"' -l json -d 'Print JSON'
complete -c mcpglue -n '__mcpglue_at "mcpglue migrate"' -l nearest -d 'If nothing is declared here, use the workspace above'
complete -c mcpglue -n '__mcpglue_at "mcpglue migrate"' -s h -l help -d 'Show the help'
set -a __mcpglue_valued 'mcpglue migrate '{--to,--server,--from,--from-scope,--to-scope,--as,--drop,--input,-C,--workspace,--presets}

set -a __mcpglue_commands 'mcpglue pin'
complete -c mcpglue -n '__mcpglue_at "mcpglue pin"' -a '(__mcpglue_offer servers)'
complete -c mcpglue -n '__mcpglue_at "mcpglue pin"' -l server -x -a '(__mcpglue_offer servers)' -d 'Pin only this server'
complete -c mcpglue -n '__mcpglue_at "mcpglue pin"' -l upgrade -d 'Also move each pin to the latest release'
complete -c mcpglue -n '__mcpglue_at "mcpglue pin"' -l check -d 'Exit 1 if something is not pinned'
complete -c mcpglue -n '__mcpglue_at "mcpglue pin"' -l dry-run -d 'Print the diff and change nothing'
complete -c mcpglue -n '__mcpglue_at "mcpglue pin"' -l recursive -d 'Take every workspace below, except what git ignores'
complete -c mcpglue -n '__mcpglue_at "mcpglue pin"' -s C -l workspace -x -a '(__fish_complete_directories)' -d 'The workspace'
complete -c mcpglue -n '__mcpglue_at "mcpglue pin"' -l presets -r -F -d 'Also use the [[presets]] of this TOML file'
complete -c mcpglue -n '__mcpglue_at "mcpglue pin"' -l json -d 'Print JSON'
complete -c mcpglue -n '__mcpglue_at "mcpglue pin"' -l nearest -d 'If nothing is declared here, use the workspace above'
complete -c mcpglue -n '__mcpglue_at "mcpglue pin"' -s h -l help -d 'Show the help'
set -a __mcpglue_valued 'mcpglue pin '{--server,-C,--workspace,--presets}

set -a __mcpglue_commands 'mcpglue allow'
complete -c mcpglue -n '__mcpglue_at "mcpglue allow"' -a '(__mcpglue_offer servers)'
complete -c mcpglue -n '__mcpglue_at "mcpglue allow"' -l server -x -a '(__mcpglue_offer servers)' -d 'A server'
complete -c mcpglue -n '__mcpglue_at "mcpglue allow"' -l all -d 'Every server that is declared now'
complete -c mcpglue -n '__mcpglue_at "mcpglue allow"' -l tool -x -d 'A tool of --server, or mcp__SERVER__TOOL, to call without asking'
complete -c mcpglue -n '__mcpglue_at "mcpglue allow"' -l all-tools -d 'Every tool that the project\'s filter admits now'
complete -c mcpglue -n '__mcpglue_at "mcpglue allow"' -l revoke -d 'Withdraw the named tools, or else the servers'
complete -c mcpglue -n '__mcpglue_at "mcpglue allow"' -l sandbox -d 'Confine it: the workspace read-only, and no network'
complete -c mcpglue -n '__mcpglue_at "mcpglue allow"' -l read -r -F -d 'With --sandbox: may read this'
complete -c mcpglue -n '__mcpglue_at "mcpglue allow"' -l write -r -F -d 'With --sandbox: may write this'
complete -c mcpglue -n '__mcpglue_at "mcpglue allow"' -l host -x -d 'With --sandbox: may reach this'
complete -c mcpglue -n '__mcpglue_at "mcpglue allow"' -l no-sandbox -d 'Lift its sandbox, even one that is asked for'
complete -c mcpglue -n '__mcpglue_at "mcpglue allow"' -s C -l workspace -x -a '(__fish_complete_directories)' -d 'The workspace'
complete -c mcpglue -n '__mcpglue_at "mcpglue allow"' -l presets -r -F -d 'Also use the [[presets]] of this TOML file'
complete -c mcpglue -n '__mcpglue_at "mcpglue allow"' -l json -d 'Print JSON'
complete -c mcpglue -n '__mcpglue_at "mcpglue allow"' -l nearest -d 'If nothing is declared here, use the workspace above'
complete -c mcpglue -n '__mcpglue_at "mcpglue allow"' -s h -l help -d 'Show the help'
set -a __mcpglue_valued 'mcpglue allow '{--server,--tool,--read,--write,--host,-C,--workspace,--presets}

set -a __mcpglue_commands 'mcpglue trust'
complete -c mcpglue -n '__mcpglue_at "mcpglue trust"' -l revoke -d 'Stop trusting it'
complete -c mcpglue -n '__mcpglue_at "mcpglue trust"' -l list -d 'List the trusted directories'
complete -c mcpglue -n '__mcpglue_at "mcpglue trust"' -s C -l workspace -x -a '(__fish_complete_directories)' -d 'The workspace'
complete -c mcpglue -n '__mcpglue_at "mcpglue trust"' -l presets -r -F -d 'Also use the [[presets]] of this TOML file'
complete -c mcpglue -n '__mcpglue_at "mcpglue trust"' -l json -d 'Print JSON'
complete -c mcpglue -n '__mcpglue_at "mcpglue trust"' -l nearest -d 'If nothing is declared here, use the workspace above'
complete -c mcpglue -n '__mcpglue_at "mcpglue trust"' -s h -l help -d 'Show the help'
set -a __mcpglue_valued 'mcpglue trust '{-C,--workspace,--presets}

set -a __mcpglue_commands 'mcpglue lock'
complete -c mcpglue -n '__mcpglue_at "mcpglue lock"' -a '(__mcpglue_offer servers)'
complete -c mcpglue -n '__mcpglue_at "mcpglue lock"' -l server -x -a '(__mcpglue_offer servers)' -d 'Only this server'
complete -c mcpglue -n '__mcpglue_at "mcpglue lock"' -l check -d 'Show the differences, write nothing, and exit 1 on any'
complete -c mcpglue -n '__mcpglue_at "mcpglue lock"' -l personal -d 'Keep the lock outside the repository'
complete -c mcpglue -n '__mcpglue_at "mcpglue lock"' -s C -l workspace -x -a '(__fish_complete_directories)' -d 'The workspace'
complete -c mcpglue -n '__mcpglue_at "mcpglue lock"' -l presets -r -F -d 'Also use the [[presets]] of this TOML file'
complete -c mcpglue -n '__mcpglue_at "mcpglue lock"' -l json -d 'Print JSON'
complete -c mcpglue -n '__mcpglue_at "mcpglue lock"' -l nearest -d 'If nothing is declared here, use the workspace above'
complete -c mcpglue -n '__mcpglue_at "mcpglue lock"' -s h -l help -d 'Show the help'
set -a __mcpglue_valued 'mcpglue lock '{--server,-C,--workspace,--presets}

set -a __mcpglue_commands 'mcpglue approve'
complete -c mcpglue -n '__mcpglue_at "mcpglue approve"' -l future -d 'Approve this plugin\'s later versions too'
complete -c mcpglue -n '__mcpglue_at "mcpglue approve"' -l reject -d 'Refuse this version'
complete -c mcpglue -n '__mcpglue_at "mcpglue approve"' -s C -l workspace -x -a '(__fish_complete_directories)' -d 'The workspace'
complete -c mcpglue -n '__mcpglue_at "mcpglue approve"' -l presets -r -F -d 'Also use the [[presets]] of this TOML file'
complete -c mcpglue -n '__mcpglue_at "mcpglue approve"' -l json -d 'Print JSON'
complete -c mcpglue -n '__mcpglue_at "mcpglue approve"' -l nearest -d 'If nothing is declared here, use the workspace above'
complete -c mcpglue -n '__mcpglue_at "mcpglue approve"' -s h -l help -d 'Show the help'
set -a __mcpglue_valued 'mcpglue approve '{-C,--workspace,--presets}

set -a __mcpglue_commands 'mcpglue login'
complete -c mcpglue -n '__mcpglue_at "mcpglue login" 0' -a '(__mcpglue_offer servers)'
complete -c mcpglue -n '__mcpglue_at "mcpglue login"' -l server -x -a '(__mcpglue_offer servers)' -d 'The server'
complete -c mcpglue -n '__mcpglue_at "mcpglue login"' -l scope -x -d 'Ask for this scope too'
complete -c mcpglue -n '__mcpglue_at "mcpglue login"' -l no-browser -d 'Only print the address to visit'
complete -c mcpglue -n '__mcpglue_at "mcpglue login"' -l redirect-uri -x -d 'The loopback URI that a declared client registered'
complete -c mcpglue -n '__mcpglue_at "mcpglue login"' -l timeout -x -d 'How long to wait for you'
complete -c mcpglue -n '__mcpglue_at "mcpglue login"' -s C -l workspace -x -a '(__fish_complete_directories)' -d 'The workspace'
complete -c mcpglue -n '__mcpglue_at "mcpglue login"' -l presets -r -F -d 'Also use the [[presets]] of this TOML file'
complete -c mcpglue -n '__mcpglue_at "mcpglue login"' -l json -d 'Print JSON'
complete -c mcpglue -n '__mcpglue_at "mcpglue login"' -l nearest -d 'If nothing is declared here, use the workspace above'
complete -c mcpglue -n '__mcpglue_at "mcpglue login"' -s h -l help -d 'Show the help'
set -a __mcpglue_valued 'mcpglue login '{--server,--scope,--redirect-uri,--timeout,-C,--workspace,--presets}

set -a __mcpglue_commands 'mcpglue logout'
complete -c mcpglue -n '__mcpglue_at "mcpglue logout" 0' -a '(__mcpglue_offer servers)'
complete -c mcpglue -n '__mcpglue_at "mcpglue logout"' -l server -x -a '(__mcpglue_offer servers)' -d 'The server'
complete -c mcpglue -n '__mcpglue_at "mcpglue logout"' -l all -d 'Delete every login, of any workspace, without revoking'
complete -c mcpglue -n '__mcpglue_at "mcpglue logout"' -s C -l workspace -x -a '(__fish_complete_directories)' -d 'The workspace'
complete -c mcpglue -n '__mcpglue_at "mcpglue logout"' -l presets -r -F -d 'Also use the [[presets]] of this TOML file'
complete -c mcpglue -n '__mcpglue_at "mcpglue logout"' -l json -d 'Print JSON'
complete -c mcpglue -n '__mcpglue_at "mcpglue logout"' -l nearest -d 'If nothing is declared here, use the workspace above'
complete -c mcpglue -n '__mcpglue_at "mcpglue logout"' -s h -l help -d 'Show the help'
set -a __mcpglue_valued 'mcpglue logout '{--server,-C,--workspace,--presets}

set -a __mcpglue_commands 'mcpglue connect'
complete -c mcpglue -n '__mcpglue_at "mcpglue connect"' -a '(__mcpglue_offer servers)'
complete -c mcpglue -n '__mcpglue_at "mcpglue connect"' -l server -x -a '(__mcpglue_offer servers)' -d 'Connect just this one'
complete -c mcpglue -n '__mcpglue_at "mcpglue connect"' -l once -d 'Try each server once, report, and exit'
complete -c mcpglue -n '__mcpglue_at "mcpglue connect"' -s C -l workspace -x -a '(__fish_complete_directories)' -d 'The workspace'
complete -c mcpglue -n '__mcpglue_at "mcpglue connect"' -l presets -r -F -d 'Also use the [[presets]] of this TOML file'
complete -c mcpglue -n '__mcpglue_at "mcpglue connect"' -l json -d 'Print JSON'
complete -c mcpglue -n '__mcpglue_at "mcpglue connect"' -l nearest -d 'If nothing is declared here, use the workspace above'
complete -c mcpglue -n '__mcpglue_at "mcpglue connect"' -s h -l help -d 'Show the help'
set -a __mcpglue_valued 'mcpglue connect '{--server,-C,--workspace,--presets}

set -a __mcpglue_commands 'mcpglue tools'
complete -c mcpglue -n '__mcpglue_at "mcpglue tools"' -a '(__mcpglue_offer servers)'
complete -c mcpglue -n '__mcpglue_at "mcpglue tools"' -l server -x -a '(__mcpglue_offer servers)' -d 'Only this server'
complete -c mcpglue -n '__mcpglue_at "mcpglue tools"' -s C -l workspace -x -a '(__fish_complete_directories)' -d 'The workspace'
complete -c mcpglue -n '__mcpglue_at "mcpglue tools"' -l presets -r -F -d 'Also use the [[presets]] of this TOML file'
complete -c mcpglue -n '__mcpglue_at "mcpglue tools"' -l json -d 'Print JSON'
complete -c mcpglue -n '__mcpglue_at "mcpglue tools"' -l nearest -d 'If nothing is declared here, use the workspace above'
complete -c mcpglue -n '__mcpglue_at "mcpglue tools"' -s h -l help -d 'Show the help'
set -a __mcpglue_valued 'mcpglue tools '{--server,-C,--workspace,--presets}

set -a __mcpglue_commands 'mcpglue call'
complete -c mcpglue -n '__mcpglue_at "mcpglue call" 0' -a '(__mcpglue_offer servers)'
complete -c mcpglue -n '__mcpglue_at "mcpglue call"' -l args -x -d 'Arguments as an object, or - to read one from stdin'
complete -c mcpglue -n '__mcpglue_at "mcpglue call"' -l unmasked -d 'Leave the server\'s own secrets in the result'
complete -c mcpglue -n '__mcpglue_at "mcpglue call"' -s C -l workspace -x -a '(__fish_complete_directories)' -d 'The workspace'
complete -c mcpglue -n '__mcpglue_at "mcpglue call"' -l presets -r -F -d 'Also use the [[presets]] of this TOML file'
complete -c mcpglue -n '__mcpglue_at "mcpglue call"' -l json -d 'Print JSON'
complete -c mcpglue -n '__mcpglue_at "mcpglue call"' -l nearest -d 'If nothing is declared here, use the workspace above'
complete -c mcpglue -n '__mcpglue_at "mcpglue call"' -s h -l help -d 'Show the help'
set -a __mcpglue_valued 'mcpglue call '{--args,-C,--workspace,--presets}

set -a __mcpglue_commands 'mcpglue serve'
complete -c mcpglue -n '__mcpglue_at "mcpglue serve"' -a '(__mcpglue_offer servers)'
complete -c mcpglue -n '__mcpglue_at "mcpglue serve"' -l http -x -d 'Serve Streamable HTTP on 127.0.0.1, with a bearer token, in place of stdio'
complete -c mcpglue -n '__mcpglue_at "mcpglue serve"' -l server -x -a '(__mcpglue_offer servers)' -d 'Serve only this one'
complete -c mcpglue -n '__mcpglue_at "mcpglue serve"' -l no-prefix -d 'Keep the names of the one --server'
complete -c mcpglue -n '__mcpglue_at "mcpglue serve"' -l plugins -d 'Let the model write tools, which run in a sandbox'
complete -c mcpglue -n '__mcpglue_at "mcpglue serve"' -l lazy -d 'Start a server when it is used, and stop it when it is idle'
complete -c mcpglue -n '__mcpglue_at "mcpglue serve"' -l wait -x -d 'With --lazy, how long the first list waits for a server that has never run here'
complete -c mcpglue -n '__mcpglue_at "mcpglue serve"' -l search -d 'List three tools that find and call the others'
complete -c mcpglue -n '__mcpglue_at "mcpglue serve"' -l follow-worktree -d 'In a worktree of -C, serve that one'
complete -c mcpglue -n '__mcpglue_at "mcpglue serve"' -l only-inside -d 'The same, and outside -C serve nothing'
complete -c mcpglue -n '__mcpglue_at "mcpglue serve"' -s C -l workspace -x -a '(__fish_complete_directories)' -d 'The workspace'
complete -c mcpglue -n '__mcpglue_at "mcpglue serve"' -l presets -r -F -d 'Also use the [[presets]] of this TOML file'
complete -c mcpglue -n '__mcpglue_at "mcpglue serve"' -l nearest -d 'If nothing is declared here, use the workspace above'
complete -c mcpglue -n '__mcpglue_at "mcpglue serve"' -s h -l help -d 'Show the help'
set -a __mcpglue_valued 'mcpglue serve '{--http,--server,--wait,-C,--workspace,--presets}

set -a __mcpglue_commands 'mcpglue control'
complete -c mcpglue -n '__mcpglue_at "mcpglue control" 0' -a 'connect disconnect retry reload auto'
complete -c mcpglue -n '__mcpglue_at "mcpglue control" 1' -a '(__mcpglue_offer servers)'
complete -c mcpglue -n '__mcpglue_at "mcpglue control"' -l server -x -a '(__mcpglue_offer servers)' -d 'Only this server'
complete -c mcpglue -n '__mcpglue_at "mcpglue control"' -l session -x -a '(__mcpglue_offer sessions)' -d 'Which session, when several are running'
complete -c mcpglue -n '__mcpglue_at "mcpglue control"' -s C -l workspace -x -a '(__fish_complete_directories)' -d 'The workspace'
complete -c mcpglue -n '__mcpglue_at "mcpglue control"' -l presets -r -F -d 'Also use the [[presets]] of this TOML file'
complete -c mcpglue -n '__mcpglue_at "mcpglue control"' -l json -d 'Print JSON'
complete -c mcpglue -n '__mcpglue_at "mcpglue control"' -l nearest -d 'If nothing is declared here, use the workspace above'
complete -c mcpglue -n '__mcpglue_at "mcpglue control"' -s h -l help -d 'Show the help'
set -a __mcpglue_valued 'mcpglue control '{--server,--session,-C,--workspace,--presets}

set -a __mcpglue_commands 'mcpglue init'
complete -c mcpglue -n '__mcpglue_at "mcpglue init"' -l client -x -a '(__mcpglue_offer presets)' -d 'Keep this client\'s file'
complete -c mcpglue -n '__mcpglue_at "mcpglue init"' -l dry-run -d 'Print the diff and change nothing'
complete -c mcpglue -n '__mcpglue_at "mcpglue init"' -s C -l workspace -x -a '(__fish_complete_directories)' -d 'The workspace'
complete -c mcpglue -n '__mcpglue_at "mcpglue init"' -l presets -r -F -d 'Also use the [[presets]] of this TOML file'
complete -c mcpglue -n '__mcpglue_at "mcpglue init"' -l json -d 'Print JSON'
complete -c mcpglue -n '__mcpglue_at "mcpglue init"' -s h -l help -d 'Show the help'
set -a __mcpglue_valued 'mcpglue init '{--client,-C,--workspace,--presets}

set -a __mcpglue_commands 'mcpglue setup'
complete -c mcpglue -n '__mcpglue_at "mcpglue setup" 0' -a '(__mcpglue_offer presets)'
complete -c mcpglue -n '__mcpglue_at "mcpglue setup"' -l search -d 'Have the gateway list three tools that find the others'
complete -c mcpglue -n '__mcpglue_at "mcpglue setup"' -l undo -d 'Take out what this command added'
complete -c mcpglue -n '__mcpglue_at "mcpglue setup"' -l dry-run -d 'Print the diff and change nothing'
complete -c mcpglue -n '__mcpglue_at "mcpglue setup"' -s C -l workspace -x -a '(__fish_complete_directories)' -d 'The workspace'
complete -c mcpglue -n '__mcpglue_at "mcpglue setup"' -l presets -r -F -d 'Also use the [[presets]] of this TOML file'
complete -c mcpglue -n '__mcpglue_at "mcpglue setup"' -l json -d 'Print JSON'
complete -c mcpglue -n '__mcpglue_at "mcpglue setup"' -l nearest -d 'If nothing is declared here, use the workspace above'
complete -c mcpglue -n '__mcpglue_at "mcpglue setup"' -s h -l help -d 'Show the help'
set -a __mcpglue_valued 'mcpglue setup '{-C,--workspace,--presets}

set -a __mcpglue_commands 'mcpglue completions'
complete -c mcpglue -n '__mcpglue_at "mcpglue completions" 0' -a 'bash zsh fish'
complete -c mcpglue -n '__mcpglue_at "mcpglue completions"' -l into -x -a '(__fish_complete_directories)' -d 'Write all three scripts there instead'
complete -c mcpglue -n '__mcpglue_at "mcpglue completions"' -s C -l workspace -x -a '(__fish_complete_directories)' -d 'The workspace'
complete -c mcpglue -n '__mcpglue_at "mcpglue completions"' -l presets -r -F -d 'Also use the [[presets]] of this TOML file'
complete -c mcpglue -n '__mcpglue_at "mcpglue completions"' -s h -l help -d 'Show the help'
set -a __mcpglue_valued 'mcpglue completions '{--into,-C,--workspace,--presets}

set -a __mcpglue_commands 'mcpglue env'
complete -c mcpglue -n '__mcpglue_at "mcpglue env" 0' -a list -d 'List the variables that servers need, and which are set'
complete -c mcpglue -n '__mcpglue_at "mcpglue env" 0' -a set -d 'Store a value for this workspace, in the system keyring'
complete -c mcpglue -n '__mcpglue_at "mcpglue env" 0' -a unset -d 'Forget a stored value'
complete -c mcpglue -n '__mcpglue_at "mcpglue env" 0' -a run -d 'Run a client with the stored values that allowed servers name'
complete -c mcpglue -n '__mcpglue_at "mcpglue env"' -l check -d 'Exit 1 if anything is missing'
complete -c mcpglue -n '__mcpglue_at "mcpglue env"' -s C -l workspace -x -a '(__fish_complete_directories)' -d 'The workspace'
complete -c mcpglue -n '__mcpglue_at "mcpglue env"' -l presets -r -F -d 'Also use the [[presets]] of this TOML file'
complete -c mcpglue -n '__mcpglue_at "mcpglue env"' -l json -d 'Print JSON'
complete -c mcpglue -n '__mcpglue_at "mcpglue env"' -l nearest -d 'If nothing is declared here, use the workspace above'
complete -c mcpglue -n '__mcpglue_at "mcpglue env"' -s h -l help -d 'Show the help'
set -a __mcpglue_valued 'mcpglue env '{-C,--workspace,--presets}

set -a __mcpglue_commands 'mcpglue env list'
complete -c mcpglue -n '__mcpglue_at "mcpglue env list"' -l check -d 'Exit 1 if anything is missing'
complete -c mcpglue -n '__mcpglue_at "mcpglue env list"' -s C -l workspace -x -a '(__fish_complete_directories)' -d 'The workspace'
complete -c mcpglue -n '__mcpglue_at "mcpglue env list"' -l presets -r -F -d 'Also use the [[presets]] of this TOML file'
complete -c mcpglue -n '__mcpglue_at "mcpglue env list"' -l json -d 'Print JSON'
complete -c mcpglue -n '__mcpglue_at "mcpglue env list"' -l nearest -d 'If nothing is declared here, use the workspace above'
complete -c mcpglue -n '__mcpglue_at "mcpglue env list"' -s h -l help -d 'Show the help'
set -a __mcpglue_valued 'mcpglue env list '{-C,--workspace,--presets}

set -a __mcpglue_commands 'mcpglue env set'
complete -c mcpglue -n '__mcpglue_at "mcpglue env set"' -a '(__mcpglue_offer variables)'
complete -c mcpglue -n '__mcpglue_at "mcpglue env set"' -l file -d 'Keep it in plain text, in a file that only you can read'
complete -c mcpglue -n '__mcpglue_at "mcpglue env set"' -l command -x -d 'Run this for the value when it is needed'
complete -c mcpglue -n '__mcpglue_at "mcpglue env set"' -s C -l workspace -x -a '(__fish_complete_directories)' -d 'The workspace'
complete -c mcpglue -n '__mcpglue_at "mcpglue env set"' -l presets -r -F -d 'Also use the [[presets]] of this TOML file'
complete -c mcpglue -n '__mcpglue_at "mcpglue env set"' -l json -d 'Print JSON'
complete -c mcpglue -n '__mcpglue_at "mcpglue env set"' -l nearest -d 'If nothing is declared here, use the workspace above'
complete -c mcpglue -n '__mcpglue_at "mcpglue env set"' -s h -l help -d 'Show the help'
set -a __mcpglue_valued 'mcpglue env set '{--command,-C,--workspace,--presets}

set -a __mcpglue_commands 'mcpglue env unset'
complete -c mcpglue -n '__mcpglue_at "mcpglue env unset"' -a '(__mcpglue_offer stored)'
complete -c mcpglue -n '__mcpglue_at "mcpglue env unset"' -s C -l workspace -x -a '(__fish_complete_directories)' -d 'The workspace'
complete -c mcpglue -n '__mcpglue_at "mcpglue env unset"' -l presets -r -F -d 'Also use the [[presets]] of this TOML file'
complete -c mcpglue -n '__mcpglue_at "mcpglue env unset"' -l json -d 'Print JSON'
complete -c mcpglue -n '__mcpglue_at "mcpglue env unset"' -l nearest -d 'If nothing is declared here, use the workspace above'
complete -c mcpglue -n '__mcpglue_at "mcpglue env unset"' -s h -l help -d 'Show the help'
set -a __mcpglue_valued 'mcpglue env unset '{-C,--workspace,--presets}

set -a __mcpglue_commands 'mcpglue env run'
complete -c mcpglue -n '__mcpglue_at "mcpglue env run"' -s C -l workspace -x -a '(__fish_complete_directories)' -d 'The workspace'
complete -c mcpglue -n '__mcpglue_at "mcpglue env run"' -l presets -r -F -d 'Also use the [[presets]] of this TOML file'
complete -c mcpglue -n '__mcpglue_at "mcpglue env run"' -l nearest -d 'If nothing is declared here, use the workspace above'
complete -c mcpglue -n '__mcpglue_at "mcpglue env run"' -s h -l help -d 'Show the help'
set -a __mcpglue_valued 'mcpglue env run '{-C,--workspace,--presets}

set -a __mcpglue_commands 'mcpglue config'
complete -c mcpglue -n '__mcpglue_at "mcpglue config" 0' -a list -d 'List every setting with the value in force'
complete -c mcpglue -n '__mcpglue_at "mcpglue config" 0' -a get -d 'Print one setting, or all of `limits` or `inputs`'
complete -c mcpglue -n '__mcpglue_at "mcpglue config" 0' -a set -d 'Change one setting'
complete -c mcpglue -n '__mcpglue_at "mcpglue config" 0' -a unset -d 'Put a setting back to its default, or remove an input'
complete -c mcpglue -n '__mcpglue_at "mcpglue config" 0' -a path -d 'Print where the settings file is, whether or not it exists'
complete -c mcpglue -n '__mcpglue_at "mcpglue config"' -s h -l help -d 'Show the help'

set -a __mcpglue_commands 'mcpglue config list'
complete -c mcpglue -n '__mcpglue_at "mcpglue config list"' -s C -l workspace -x -a '(__fish_complete_directories)' -d 'The workspace'
complete -c mcpglue -n '__mcpglue_at "mcpglue config list"' -l presets -r -F -d 'Also use the [[presets]] of this TOML file'
complete -c mcpglue -n '__mcpglue_at "mcpglue config list"' -l json -d 'Print JSON'
complete -c mcpglue -n '__mcpglue_at "mcpglue config list"' -s h -l help -d 'Show the help'
set -a __mcpglue_valued 'mcpglue config list '{-C,--workspace,--presets}

set -a __mcpglue_commands 'mcpglue config get'
complete -c mcpglue -n '__mcpglue_at "mcpglue config get" 0' -a '(__mcpglue_offer settings)'
complete -c mcpglue -n '__mcpglue_at "mcpglue config get"' -s C -l workspace -x -a '(__fish_complete_directories)' -d 'The workspace'
complete -c mcpglue -n '__mcpglue_at "mcpglue config get"' -l presets -r -F -d 'Also use the [[presets]] of this TOML file'
complete -c mcpglue -n '__mcpglue_at "mcpglue config get"' -l json -d 'Print JSON'
complete -c mcpglue -n '__mcpglue_at "mcpglue config get"' -s h -l help -d 'Show the help'
set -a __mcpglue_valued 'mcpglue config get '{-C,--workspace,--presets}

set -a __mcpglue_commands 'mcpglue config set'
complete -c mcpglue -n '__mcpglue_at "mcpglue config set" 0' -a '(__mcpglue_offer settings)'
complete -c mcpglue -n '__mcpglue_at "mcpglue config set"' -l env -d 'VALUE names the variable that holds this input'
complete -c mcpglue -n '__mcpglue_at "mcpglue config set"' -s C -l workspace -x -a '(__fish_complete_directories)' -d 'The workspace'
complete -c mcpglue -n '__mcpglue_at "mcpglue config set"' -l presets -r -F -d 'Also use the [[presets]] of this TOML file'
complete -c mcpglue -n '__mcpglue_at "mcpglue config set"' -l json -d 'Print JSON'
complete -c mcpglue -n '__mcpglue_at "mcpglue config set"' -s h -l help -d 'Show the help'
set -a __mcpglue_valued 'mcpglue config set '{-C,--workspace,--presets}

set -a __mcpglue_commands 'mcpglue config unset'
complete -c mcpglue -n '__mcpglue_at "mcpglue config unset" 0' -a '(__mcpglue_offer settings)'
complete -c mcpglue -n '__mcpglue_at "mcpglue config unset"' -s C -l workspace -x -a '(__fish_complete_directories)' -d 'The workspace'
complete -c mcpglue -n '__mcpglue_at "mcpglue config unset"' -l presets -r -F -d 'Also use the [[presets]] of this TOML file'
complete -c mcpglue -n '__mcpglue_at "mcpglue config unset"' -l json -d 'Print JSON'
complete -c mcpglue -n '__mcpglue_at "mcpglue config unset"' -s h -l help -d 'Show the help'
set -a __mcpglue_valued 'mcpglue config unset '{-C,--workspace,--presets}

set -a __mcpglue_commands 'mcpglue config path'
complete -c mcpglue -n '__mcpglue_at "mcpglue config path"' -s C -l workspace -x -a '(__fish_complete_directories)' -d 'The workspace'
complete -c mcpglue -n '__mcpglue_at "mcpglue config path"' -l presets -r -F -d 'Also use the [[presets]] of this TOML file'
complete -c mcpglue -n '__mcpglue_at "mcpglue config path"' -l json -d 'Print JSON'
complete -c mcpglue -n '__mcpglue_at "mcpglue config path"' -s h -l help -d 'Show the help'
set -a __mcpglue_valued 'mcpglue config path '{-C,--workspace,--presets}

set -a __mcpglue_commands 'mcpglue presets'
complete -c mcpglue -n '__mcpglue_at "mcpglue presets" 0' -a list -d 'List the presets in the order that they are read'
complete -c mcpglue -n '__mcpglue_at "mcpglue presets" 0' -a show -d 'Show one preset, with all that it inherits'
complete -c mcpglue -n '__mcpglue_at "mcpglue presets" 0' -a enable -d 'Read a preset\'s files again'
complete -c mcpglue -n '__mcpglue_at "mcpglue presets" 0' -a disable -d 'Stop reading a preset\'s files, in every workspace'
complete -c mcpglue -n '__mcpglue_at "mcpglue presets" 0' -a add -d 'Add a preset to your settings'
complete -c mcpglue -n '__mcpglue_at "mcpglue presets" 0' -a remove -d 'Remove your preset, or your changes to a built-in one'
complete -c mcpglue -n '__mcpglue_at "mcpglue presets"' -s h -l help -d 'Show the help'

set -a __mcpglue_commands 'mcpglue presets list'
complete -c mcpglue -n '__mcpglue_at "mcpglue presets list"' -s C -l workspace -x -a '(__fish_complete_directories)' -d 'The workspace'
complete -c mcpglue -n '__mcpglue_at "mcpglue presets list"' -l presets -r -F -d 'Also use the [[presets]] of this TOML file'
complete -c mcpglue -n '__mcpglue_at "mcpglue presets list"' -l json -d 'Print JSON'
complete -c mcpglue -n '__mcpglue_at "mcpglue presets list"' -l nearest -d 'If nothing is declared here, use the workspace above'
complete -c mcpglue -n '__mcpglue_at "mcpglue presets list"' -s h -l help -d 'Show the help'
set -a __mcpglue_valued 'mcpglue presets list '{-C,--workspace,--presets}

set -a __mcpglue_commands 'mcpglue presets show'
complete -c mcpglue -n '__mcpglue_at "mcpglue presets show" 0' -a '(__mcpglue_offer all-presets)'
complete -c mcpglue -n '__mcpglue_at "mcpglue presets show"' -s C -l workspace -x -a '(__fish_complete_directories)' -d 'The workspace'
complete -c mcpglue -n '__mcpglue_at "mcpglue presets show"' -l presets -r -F -d 'Also use the [[presets]] of this TOML file'
complete -c mcpglue -n '__mcpglue_at "mcpglue presets show"' -l json -d 'Print JSON'
complete -c mcpglue -n '__mcpglue_at "mcpglue presets show"' -l nearest -d 'If nothing is declared here, use the workspace above'
complete -c mcpglue -n '__mcpglue_at "mcpglue presets show"' -s h -l help -d 'Show the help'
set -a __mcpglue_valued 'mcpglue presets show '{-C,--workspace,--presets}

set -a __mcpglue_commands 'mcpglue presets enable'
complete -c mcpglue -n '__mcpglue_at "mcpglue presets enable" 0' -a '(__mcpglue_offer all-presets)'
complete -c mcpglue -n '__mcpglue_at "mcpglue presets enable"' -s C -l workspace -x -a '(__fish_complete_directories)' -d 'The workspace'
complete -c mcpglue -n '__mcpglue_at "mcpglue presets enable"' -l presets -r -F -d 'Also use the [[presets]] of this TOML file'
complete -c mcpglue -n '__mcpglue_at "mcpglue presets enable"' -l json -d 'Print JSON'
complete -c mcpglue -n '__mcpglue_at "mcpglue presets enable"' -l nearest -d 'If nothing is declared here, use the workspace above'
complete -c mcpglue -n '__mcpglue_at "mcpglue presets enable"' -s h -l help -d 'Show the help'
set -a __mcpglue_valued 'mcpglue presets enable '{-C,--workspace,--presets}

set -a __mcpglue_commands 'mcpglue presets disable'
complete -c mcpglue -n '__mcpglue_at "mcpglue presets disable" 0' -a '(__mcpglue_offer all-presets)'
complete -c mcpglue -n '__mcpglue_at "mcpglue presets disable"' -s C -l workspace -x -a '(__fish_complete_directories)' -d 'The workspace'
complete -c mcpglue -n '__mcpglue_at "mcpglue presets disable"' -l presets -r -F -d 'Also use the [[presets]] of this TOML file'
complete -c mcpglue -n '__mcpglue_at "mcpglue presets disable"' -l json -d 'Print JSON'
complete -c mcpglue -n '__mcpglue_at "mcpglue presets disable"' -l nearest -d 'If nothing is declared here, use the workspace above'
complete -c mcpglue -n '__mcpglue_at "mcpglue presets disable"' -s h -l help -d 'Show the help'
set -a __mcpglue_valued 'mcpglue presets disable '{-C,--workspace,--presets}

set -a __mcpglue_commands 'mcpglue presets add'
complete -c mcpglue -n '__mcpglue_at "mcpglue presets add"' -l file -r -F -d 'Relative to a workspace'
complete -c mcpglue -n '__mcpglue_at "mcpglue presets add"' -l format -x -a 'json jsonc json5 toml yaml' -d 'json, jsonc, json5, toml or yaml'
complete -c mcpglue -n '__mcpglue_at "mcpglue presets add"' -l servers-path -x -d 'Where the servers are: a.b, /a/b, or \'\' for the top'
complete -c mcpglue -n '__mcpglue_at "mcpglue presets add"' -l field -x -d 'Where an entry keeps a field'
complete -c mcpglue -n '__mcpglue_at "mcpglue presets add"' -l extends -x -a '(__mcpglue_offer presets)' -d 'Start from this preset'
complete -c mcpglue -n '__mcpglue_at "mcpglue presets add"' -l dialect -x -a 'standard codex gemini' -d 'standard, codex or gemini'
complete -c mcpglue -n '__mcpglue_at "mcpglue presets add"' -l interpolation -x -a 'standard shell none' -d 'standard, shell or none'
complete -c mcpglue -n '__mcpglue_at "mcpglue presets add"' -l overwrite -d 'Replace your preset, or adjust a built-in one'
complete -c mcpglue -n '__mcpglue_at "mcpglue presets add"' -s C -l workspace -x -a '(__fish_complete_directories)' -d 'The workspace'
complete -c mcpglue -n '__mcpglue_at "mcpglue presets add"' -l presets -r -F -d 'Also use the [[presets]] of this TOML file'
complete -c mcpglue -n '__mcpglue_at "mcpglue presets add"' -l json -d 'Print JSON'
complete -c mcpglue -n '__mcpglue_at "mcpglue presets add"' -l nearest -d 'If nothing is declared here, use the workspace above'
complete -c mcpglue -n '__mcpglue_at "mcpglue presets add"' -s h -l help -d 'Show the help'
set -a __mcpglue_valued 'mcpglue presets add '{--file,--format,--servers-path,--field,--extends,--dialect,--interpolation,-C,--workspace,--presets}

set -a __mcpglue_commands 'mcpglue presets remove'
complete -c mcpglue -n '__mcpglue_at "mcpglue presets remove" 0' -a '(__mcpglue_offer all-presets)'
complete -c mcpglue -n '__mcpglue_at "mcpglue presets remove"' -s C -l workspace -x -a '(__fish_complete_directories)' -d 'The workspace'
complete -c mcpglue -n '__mcpglue_at "mcpglue presets remove"' -l presets -r -F -d 'Also use the [[presets]] of this TOML file'
complete -c mcpglue -n '__mcpglue_at "mcpglue presets remove"' -l json -d 'Print JSON'
complete -c mcpglue -n '__mcpglue_at "mcpglue presets remove"' -l nearest -d 'If nothing is declared here, use the workspace above'
complete -c mcpglue -n '__mcpglue_at "mcpglue presets remove"' -s h -l help -d 'Show the help'
set -a __mcpglue_valued 'mcpglue presets remove '{-C,--workspace,--presets}
