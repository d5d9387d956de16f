"""`.env` and the rules file, as Windows editors save them."""

from pathlib import Path

import pytest

from core.runtime.settings import Settings
from tests.processes import cairn

ENV = "# für das Team\r\nCAIRN_WORKSPACE=acme\r\nCAIRN_TIMEZONE=\r\nCAIRN_LOG_LEVEL=error\r\n"
RULES = '[[relation]]\nname = "parrainé par"\npolicy = "single"\n'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_env_file_with_a_byte_order_mark_is_read(encoding, monkeypatch):
    Path(".env").write_bytes(ENV.encode(encoding))
    monkeypatch.setenv("CAIRN_LOG_LEVEL", "debug")

    settings = Settings.load()

    assert (settings.workspace, settings.timezone, settings.log_level) == ("acme", "UTC", "debug")


@pytest.mark.parametrize("command", ["status", "doctor"])
def test_an_env_file_in_a_code_page_gets_one_message(command):
    Path(".env").write_bytes(ENV.encode("cp1252"))

    done = cairn(command)

    assert done.returncode == 1 and "Traceback" not in done.stderr
    assert (done.stdout + done.stderr).count(".env is not UTF-8 text: see line 1.") == 1


def test_a_rules_file_in_a_code_page_is_read_once_that_is_named(store_url, monkeypatch):
    monkeypatch.setenv("CAIRN_GRAPH_URL", store_url)
    Path("rules.toml").write_bytes(RULES.encode("cp1252"))

    refused = cairn("rules", "rules.toml").stderr
    cairn("rules", "rules.toml", "--encoding", "cp1252")

    assert "rules file is not UTF-8 text: see line 2" in refused and "--encoding" in refused
    assert "parrainé par" in cairn("rules").stdout
