"""The graph drawn: one thing as a picture, or all of it as a page."""
