"""ARQ settings and thin jobs that call the core."""
