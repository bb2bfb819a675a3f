"""The workspace fence, atomic writes, locks and user directories."""
