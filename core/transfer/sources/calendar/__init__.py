"""Events and tasks from an iCalendar file."""
