"""From the files of a workspace to the servers that they declare."""
