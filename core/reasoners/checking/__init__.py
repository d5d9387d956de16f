"""Find what a reply says that its sources don't: names, numbers, dates and links."""
