"""Limits on what is sent to the bot. docs/limits.md lists them."""

# Telegram gives a bot no larger file.
MEGABYTES = 20
BYTES = MEGABYTES * 1024 * 1024
PAGES = 300
CHARACTERS = 1_000_000
MINUTES = 10
PIXELS = 50_000_000
# A small file can unpack to any size, or take any time.
UNPACKED_BYTES = 200_000_000
PARSING_BYTES = 2_000_000_000
PARSING_S = 60

TOO_LARGE = f"it is over {MEGABYTES} MB"
TOO_LONG = f"it is over {MINUTES} minutes long"
DAMAGED = "it is damaged, or not what its name says"


class UnreadableError(Exception):
    """Its text ends the sentence "I can't read that file: …", and quotes nothing of the file."""
