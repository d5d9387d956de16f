"""What a person can ask for, one subject a file."""
