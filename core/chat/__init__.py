"""What adapters call: messages and presses in, replies out."""
