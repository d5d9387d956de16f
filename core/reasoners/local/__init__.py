"""The reasoner that needs no key: English, on a CPU, sending nothing out."""
