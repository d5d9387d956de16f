"""How well and how fast messages are found, beside other systems."""
