"""The write path: from stored messages to claims and questions."""
