"""From a server as people find it to a name and an entry. Nothing here is evaluated or run."""
