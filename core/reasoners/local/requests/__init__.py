"""What a message to the bot asks for, as a trained network reads it."""
