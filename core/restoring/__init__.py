"""Putting a backup in a workspace's place, without undoing what people have chosen since."""
