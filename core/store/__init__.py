"""All Cypher and all Redis keys."""
