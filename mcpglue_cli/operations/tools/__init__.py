"""List a server's tools, and call one with arguments typed in a shell."""
