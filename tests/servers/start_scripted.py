"""Starts `scripted.py` from its bytecode. Python would compile it anew if it were the script."""

from scripted import main

main()
