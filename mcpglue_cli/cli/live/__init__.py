"""What a running `connect` shows: the view on a terminal, and lines elsewhere."""
