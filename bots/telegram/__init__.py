"""The Telegram adapter: it translates updates in and renders replies out."""
