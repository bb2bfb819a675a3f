"""A server at a URL: the transport, what its failures mean, and OAuth."""
