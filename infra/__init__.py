"""How Cairn runs: the command line, the embedded server and deployment files."""
