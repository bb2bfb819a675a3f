"""What a change to a repository means for its servers, and how risky it is."""
