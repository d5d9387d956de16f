import ast
import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def imported_by(folder):
    """Each top-level package that a folder imports, with a file that does."""
    found = {}
    for path in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                found |= {alias.name.partition(".")[0]: path for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and node.module:
                found[node.module.partition(".")[0]] = path
    assert found, f"{folder} has no source"
    return found


def test_the_core_imports_no_chat_sdk_and_nothing_of_the_other_folders():
    outer = {"bots", "workers", "infra", "evals", "tests", "slack_bolt", "slack_sdk", "telegram"}
    assert not {name: path for name, path in imported_by("core").items() if name in outer}


def test_the_rules_do_no_io():
    assert not imported_by("core/consistency").keys() & {"asyncio", "redis", "falkordb", "time"}


def test_cypher_lives_in_the_store_alone():
    sources = [
        p for top in ("bots", "core", "infra", "workers") for p in (ROOT / top).rglob("*.py")
    ]
    with_cypher = {p.parent for p in sources if re.search(r"\b(MATCH|MERGE) \(", p.read_text())}
    assert with_cypher == {ROOT / "core" / "store"}
