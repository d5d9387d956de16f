"""What evidence costs in tokens. An estimate, for no one model."""

# A row's number, author, date and state.
_ROW_TOKENS = 14
# Facts are seldom worded in fewer, on average.
_LEAST_TEXT_TOKENS = 6


def row_tokens(text: str) -> int:
    """Four bytes a token is near enough in any script."""
    return _ROW_TOKENS + -(-len(text.encode()) // 4)


def most_rows(budget: int) -> int:
    return budget // (_ROW_TOKENS + _LEAST_TEXT_TOKENS)
