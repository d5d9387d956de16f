from dataclasses import replace

import pytest

from core import upkeep
from core.conversation import intake, revisions
from core.privacy.abridging import kept_text
from core.store.messages import Lane

THREE = "Reef | owner | Petra ;; Kelp | owner | Ilan ;; Slate | status | late"


async def graph_text(team):
    return repr(await team.workspace.graph.read("MATCH (n) RETURN properties(n)"))


@pytest.fixture(params=["pause", "opt out"])
async def said(team, request):
    await team.say("Tova", THREE)
    message = team.last
    await team.tell("Tova", request.param)
    return message


def facts(team):
    slots = [("Reef", "owner"), ("Kelp", "owner"), ("Slate", "status")]
    return [value for slot in slots for value in team.values(*slot)]


@pytest.mark.parametrize(
    ("old", "new", "kept"),
    [
        ("Petra owns Reef.", "petra owns Reef!", "Petra owns Reef."),
        ("Petra owns Reef.", "Petra owns Reef. Bo is ill.", "Petra owns Reef."),
        ("Petra owns Reef. Bo is ill.", "Petra owns Reef.", "Petra owns Reef."),
        ("Bo is ill. Petra owns Reef.", "Petra owns Reef.", "Petra owns Reef."),
        ("Bo is ill. Cy left.", "Cy left. Bo is ill.", "Bo is ill. Cy left."),
        ("Bo is ill. Cy left. Di won.", "Cy left.", "Cy left."),
        ("Petra owns Reef and Bo owns Kelp", "Petra owns Reef", "Petra owns Reef"),
        ("Petra owns Reef", "Ilan owns Reef", "[…] owns Reef"),
        ("It costs 1,500 now", "It costs 1,600 now", "It costs […] now"),
        ("Kelp is due 9 April.", "Kelp is due 12 April.", "Kelp is due […]."),
        ("Petra owns teh Reef job", "Petra owns the Reef job", "Petra owns teh Reef job"),
        ("dan owns reef", "dana owns reef", "[…] owns reef"),
        ("We will not ship", "We will now ship", "We will […] ship"),
        ("Bo owns Reef. Cy left.", "Bo no longer owns Reef. Cy left.", "Bo […]. Cy left."),
        ("Petra owns Reef.", "oops, wrong channel", ""),
    ],
)
def test_the_kept_text_has_only_words_that_both_texts_have(old, new, kept):
    assert kept_text(old, new, names={"dan"}) == kept


async def test_new_punctuation_or_new_words_change_nothing(team, said, reasoner):
    reasoner.requests.clear()
    assert await team.edit(said, f"{THREE}!") == []
    assert await team.edit(said, f"{THREE} ;; Osprey | status | cancelled") == []
    assert facts(team) == ["Petra", "Ilan", "late"]
    assert "Osprey" not in await graph_text(team) and reasoner.requests == []


async def test_what_the_edit_removed_or_replaced_goes_and_the_rest_stays(team, said):
    edited = replace(said, text="Reef | owner | Petra ;; Kelp | owner | Marek", edited_at=team.now)
    await revisions.apply(team.workspace, await revisions.note_edit(team.workspace, edited))
    await team.workspace.sync()
    assert facts(team) == ["Petra"]
    assert await team.settle() == []
    assert facts(team) == ["Petra"]
    stored = await graph_text(team)
    assert not any(word in stored for word in ("Marek", "Ilan", "Slate"))


async def test_what_is_left_teaches_nothing_new_even_when_read_again(team, reasoner):
    reasoner.script["Petra owns Reef"] = "Petra | owns | Reef"
    reasoner.script["[…] owns Reef"] = "I | owns | Reef"
    await team.say("Tova", "Petra owns Reef")
    said = team.last
    await team.tell("Ilan", "pause")
    await team.edit(said, "Marek owns Reef")
    await upkeep.reextract(team.workspace)
    await upkeep.settle(team.workspace, tuple(Lane))
    await team.settle()
    assert facts(team) == []


async def test_the_edit_stays_out_when_it_is_delivered_again_but_a_later_one_counts(team, said):
    edited = replace(said, text=THREE.replace("| late", "| done"), edited_at=team.now)
    await intake.edit(team.workspace, edited)
    await team.tell("Tova", "resume"), await team.tell("Tova", "opt in")
    await intake.edit(team.workspace, edited)
    await team.settle()
    assert facts(team) == ["Petra", "Ilan"]
    await team.edit(said, edited.text)
    assert facts(team) == ["Petra", "Ilan", "done"]


async def test_an_edit_that_leaves_nothing_deletes_the_message(team, said):
    await team.edit(said, "never mind")
    assert facts(team) == [] and await team.workspace.messages.stored([said.id]) == {}


async def test_an_edited_question_or_password_stores_no_new_words_either(team):
    await team.ask("Noor", "Reef | owner?", "@Noor")
    question = team.last
    await team.say("Noor", "the wifi password is sunflower42 and the door code is 90417", "@Noor")
    told = team.last
    await team.tell("Noor", "pause", "@Noor")
    await team.edit(question, "Osprey | owner?")
    await team.edit(told, "the wifi password is tulip77 and the door code is 90417")
    stored = await graph_text(team)
    assert not any(word in stored for word in ("Osprey", "sunflower42", "tulip77"))
    assert (await team.ask("Noor", "door | access code?", "@Noor")).data["values"] == ["90417"]
