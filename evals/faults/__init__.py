"""The fault harness: real processes, fake platforms, and an account of what was lost."""
