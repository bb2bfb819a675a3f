"""One connection to one server, over stdio or HTTP."""
