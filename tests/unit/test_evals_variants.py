"""The variants that the buried and fairness measurements play."""

import pytest

from core.model.errors import InputError
from evals import play
from evals.buried import noise
from evals.fairness import renamed

SCRIPT = """private #leads: Ana, Bo
#eng Ana: bo is on anas board, see https://example.com/ana
#eng Bo? whose board is Bo on?
  tag: people
  answer: Ana
"""


def test_a_speaker_is_renamed_wherever_the_script_means_them(tmp_path):
    (script := tmp_path / "a.chat").write_text(SCRIPT)

    members, said, asked = renamed(play.parse(script), ["Ana", "Ольга", "Kofi"])

    assert members.event["users"] == ["Ольга", "Kofi"]
    assert said.event["text"] == "kofi is on ольгаs board, see https://example.com/ana"
    assert (asked.event["user"], asked.expect["answer"]) == ("Kofi", ["Ольга"])


def test_noise_comes_before_the_script_and_is_as_long_as_was_asked(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.txt").write_text("<hyc> one\n* hyc waves\n<sgp_> two\n")

    turns = noise(tmp_path, 3, until=1e6)

    assert [turn.text for turn in turns] == ["one", "one", "two"]
    assert turns[-1].at < 1e6
    with pytest.raises(InputError, match="has 4 lines"):
        noise(tmp_path, 5, until=1e6)
