"""Settings, grants, and the decision who may start or call what."""
