"""Store what a source yields: messages through the intake, and facts as they are."""
