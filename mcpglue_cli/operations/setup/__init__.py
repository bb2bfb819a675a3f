"""`setup`: put the gateway into a client's own configuration, and take it out again."""
