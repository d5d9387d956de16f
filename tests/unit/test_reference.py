import re

import pytest
import typer
import yaml

from core.model import limits
from core.runtime.settings import EnvSettings
from infra.cli import build_app
from infra.reference import SETTINGS_GROUPS, generated_files
from tests.processes import ROOT

VARIABLES = {
    g.variable(name): f for g in SETTINGS_GROUPS.values() for name, f in g.model_fields.items()
}


def test_generated_files_are_current():
    for path, text in generated_files().items():
        assert (ROOT / path).read_text("utf-8") == text, f"{path} is stale: run `make reference`"


def test_every_setting_is_listed_and_described():
    assert set(EnvSettings.__subclasses__()) == set(SETTINGS_GROUPS.values())
    assert [name for name, field in VARIABLES.items() if not field.description] == []


@pytest.mark.parametrize("group", SETTINGS_GROUPS.values())
def test_the_example_with_every_line_uncommented_gives_the_defaults(group, tmp_path):
    defaults = group.load().model_dump()
    example = (ROOT / ".env.example").read_text("utf-8")
    (tmp_path / ".env").write_text(re.sub(r"(?m)^#(?=\w+=)", "", example), "utf-8")
    assert group.load().model_dump() == defaults


def test_every_command_that_touches_data_takes_a_workspace():
    commands = typer.main.get_command(build_app()).commands
    options = {name: [o for p in c.params for o in p.opts] for name, c in commands.items()}
    assert [name for name in commands if "--workspace" not in options[name]] == ["demo"]


def test_the_manual_states_every_limit():
    manual = (ROOT / "docs/limits.md").read_text("utf-8")
    for name, value in vars(limits).items():
        if name.isupper():
            assert f"| {value:,} | `{name}` |" in manual


def test_the_containers_use_settings_that_exist():
    services = yaml.safe_load((ROOT / "infra/compose.yaml").read_text())["services"]
    in_image = re.findall(r"(CAIRN_\w+)=", (ROOT / "infra/Dockerfile").read_text())
    assert {*services["worker"]["environment"], *in_image} <= VARIABLES.keys()


def test_the_image_and_the_makefile_install_the_same_torch():
    makefile, image = ((ROOT / name).read_text() for name in ("Makefile", "infra/Dockerfile"))
    assert re.search(r"torch==\S+", makefile)[0] in image
