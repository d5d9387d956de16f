"""The Slack adapter: events in, Block Kit out."""
