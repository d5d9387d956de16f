"""English that plain code reads, whichever reasoner is in use."""
