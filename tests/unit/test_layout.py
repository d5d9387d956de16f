import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_cypher_lives_in_the_store_alone():
    sources = [
        p for top in ("bots", "core", "infra", "workers") for p in (ROOT / top).rglob("*.py")
    ]
    with_cypher = {p.parent for p in sources if re.search(r"\b(MATCH|MERGE) \(", p.read_text())}
    # The rescue of old logs knows format 1's graph, which the store's own queries have left behind.
    assert with_cypher == {ROOT / "core" / "store", ROOT / "infra" / "store"}
