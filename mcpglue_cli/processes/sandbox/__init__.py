"""Confine a process tree on Linux, with bubblewrap, Landlock and a filtering proxy."""
