"""What one client loads when it is started in one directory, and why not."""
