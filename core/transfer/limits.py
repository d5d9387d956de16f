"""Limits on imported files, set above what people bring. docs/import-export.md lists them."""

MB = 1_000_000

# An archive on disk, and what is read out of it. Media files are never read.
ARCHIVE_BYTES = 50_000 * MB
# An archive's list of files is held in memory. This is room for about 500,000 day files.
ARCHIVE_LIST_BYTES = 48 * MB
# Chat exports deflate about tenfold. Small archives may expand as they like.
EXPANSION_RATIO = 200
FREE_EXPANSION_BYTES = 20 * MB

JSON_DEPTH = 64
# One message, user or channel. JSON files as a whole are streamed.
JSON_RECORD_BYTES = 8 * MB
JSON_RECORD_VALUES = 500_000

# Chats in text or HTML are streamed too.
LINE_CHARACTERS = 1_000_000

# So are calendars and tables of tasks. An event may be as long as a line.
CALENDAR_DEPTH = 8

# Notes, and facts in CSV and Turtle, are read whole.
DOCUMENT_BYTES = 10 * MB
FRONT_MATTER_CHARACTERS = 100_000
# A list and its item count one each.
MARKDOWN_DEPTH = 100
TRIPLES = 300_000
IRI_CHARACTERS = 2_000
