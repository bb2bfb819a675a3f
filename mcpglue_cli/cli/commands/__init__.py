"""One module a command, each with a function `run` or, for a group, `SUBCOMMANDS`."""
