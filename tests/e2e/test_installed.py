"""Cairn, installed outside the checkout, runs the story with the real models."""

import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from tests.processes import QUESTION, RIVAL, ROOT, STATEMENT, cairn, play_story

pytestmark = pytest.mark.models


def pip(python, *arguments):
    offline = ["--no-deps", "--no-index", "--no-build-isolation"]
    command = [sys.executable, "-m", "pip", "--python", python, *arguments, *offline]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def install(source, folder):
    """A new environment that borrows our dependencies, but not our copy of Cairn."""
    venv.create(folder, symlinks=True)
    [packages] = folder.glob("lib/python*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    python = folder / "bin/python"
    pip(python, "install", "--ignore-installed", source)
    found = cairn("-c", "import core; print(core.__file__)", command=[python], PYTHONPATH="")
    assert Path(found.stdout.strip()).is_relative_to(folder)
    return {"command": [folder / "bin/cairn"], "PYTHONPATH": ""}


def test_from_a_wheel(tmp_path):
    pip(sys.executable, "wheel", ROOT, "--wheel-dir", tmp_path)
    play_story(**install(next(tmp_path.glob("*.whl")), tmp_path / "venv"))


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="this copy is not a git checkout")
def test_from_a_git_url(tmp_path):
    installed = install(f"git+{ROOT.as_uri()}", tmp_path / "venv")
    typed = [STATEMENT, QUESTION, "/as Ben", RIVAL, "2", QUESTION]
    chat = cairn("run", stdin="\n".join(typed), **installed)
    assert chat.returncode == 0, chat.stderr
    _, first, second = chat.stdout.split(f"> {QUESTION}\n")
    assert (first.split()[1].strip(".,"), second.split()[1].strip(".,")) == ("Dario", "Marta")
