"""Shell completion: scripts made from the command tree, and the names that they ask for."""
