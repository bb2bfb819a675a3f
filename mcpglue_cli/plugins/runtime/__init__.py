"""Check, store and run a plugin's code in the sandbox."""
