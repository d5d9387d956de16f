"""Everything Cairn knows and does, with no chat SDK in sight."""
