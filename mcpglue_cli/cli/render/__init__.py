"""Turn results into text, JSON, annotations and SARIF."""
