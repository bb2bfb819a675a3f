"""Tools that a model defines at run time, and the sandbox they run in."""
