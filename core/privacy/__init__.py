"""Masking, review, erasure and retention."""
