"""The pure rules that derive facts from claims and decisions. No I/O."""
