"""From bytes on disk to text, JSON records and values, within limits. No format is known here."""
