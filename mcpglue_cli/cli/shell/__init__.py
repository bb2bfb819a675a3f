"""What `tools` and `call` are made of."""
