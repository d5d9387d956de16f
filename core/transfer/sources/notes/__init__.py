"""Plain text and Markdown notes."""
