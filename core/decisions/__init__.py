"""Asking people, and acting on their answers."""
