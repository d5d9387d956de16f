"""A process's own needs: settings, metrics, tasks and waiting out outages."""
