"""Find a program, start and end its process tree, and handle signals."""
