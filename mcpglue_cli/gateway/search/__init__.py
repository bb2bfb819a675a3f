"""`serve --search`: three tools in place of the catalogue."""
