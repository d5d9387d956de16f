"""WhatsApp's exports, from Android and iPhone."""
