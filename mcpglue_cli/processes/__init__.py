"""Find a program, end its process tree, and handle signals."""
