"""One module for each task: its instructions, its request, and the reading of its reply."""
