"""What adapters call: intake, one turn, presses and delivery."""
