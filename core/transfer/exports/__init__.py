"""What can be exported, one module for each format."""
