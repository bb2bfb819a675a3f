"""Plan an edit, a migration or a sync as a change set, and commit it safely."""
