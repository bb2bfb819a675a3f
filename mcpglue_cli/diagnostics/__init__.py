"""The catalogue of codes, the diagnostic type and masking."""
