"""The one way to read, bound to an audience."""
