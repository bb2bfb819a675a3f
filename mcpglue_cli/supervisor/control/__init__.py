"""How `status`, `control` and `approve` reach a session from another terminal."""
