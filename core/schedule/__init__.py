"""What the clock brings: reminders, digests, alerts and check-ins."""
