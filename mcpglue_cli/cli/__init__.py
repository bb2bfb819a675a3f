"""Arguments, rendering and exit codes. The only package that prints."""
