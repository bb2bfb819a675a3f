"""Rules about what real clients will make of a workspace, with their fixes."""
