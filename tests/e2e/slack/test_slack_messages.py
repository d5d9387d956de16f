"""What the bot reads, and how it replies."""

import base64
import time

import pytest

from bots.slack import user_groups
from core.model.replies import Button, Reply, line, say
from core.privacy.suppression import mark
from core.store.changes import Changes
from core.store.outbox import Destination
from core.store.sending import send
from tests.e2e.slack.office import ADMIN, ANA, BO, CY, DARIO, GENERAL, WHO
from tests.fakes.slack_api import BOT
from tests.fakes.slack_rules import buttons, links, pings, shown_text


@pytest.fixture(autouse=True)
async def running(office):
    await office.start()


def queue(office, to, reply):
    changes = Changes()
    send(changes, office.slack.next_ts(), to, reply)
    return office.workspace.commit(changes)


async def test_a_direct_message_is_confirmed_and_answered_in_the_flow(office):
    noted = await office.dm(ANA, DARIO)
    assert "Dario manages billing migration" in shown_text(noted)
    assert "thread_ts" not in noted
    assert "Dario" in shown_text(await office.dm(ANA, WHO))


async def test_a_mention_inside_a_thread_is_answered_under_its_parent(office):
    parent = await office.say(ANA, DARIO)
    assert (await office.ask(BO, WHO, thread=parent))["thread_ts"] == parent["ts"]


async def test_a_bare_mention_gets_help(office):
    assert "Tell me" in shown_text(await office.ask(BO, ""))


async def test_editing_a_question_does_not_answer_it_again(office, slack):
    await office.ask(BO, WHO)
    assert await office.after(slack.edit(office.result, f"<@{BOT}> Who manages it?")) == []


async def test_mentions_resolve_by_id_so_two_people_with_one_name_stay_two(office, slack):
    first, second = slack.add_user("Alex", "UALEX1"), slack.add_user("Alex", "UALEX2")
    message = await office.say(ANA, f"<@{first}> | owns | Kelp")
    await office.say(ANA, f"<@{second}> | owns | Reef")
    assert (await office.stored(message)).mentions == {"Alex": f"slack:{first}"}
    [kelp], [reef] = office.facts("Kelp", "owner"), office.facts("Reef", "owner")
    assert kelp.key != reef.key


async def test_edits_and_deletes_apply(office, slack):
    await office.say(ANA, "Kelp | status | in design")
    message = await office.say(ANA, "Kelp | status | paused")
    await office.after(slack.edit(message, "Kelp | status | shipped"))
    assert office.values("Kelp", "status") == ["shipped"]
    await office.after(slack.delete(message))
    assert office.values("Kelp", "status") == ["in design"]


async def test_an_edit_or_a_delete_may_overtake_its_message(office, slack):
    edited, deleted = (
        slack.record(ANA, GENERAL, f"{n} | status | paused") for n in ("Kelp", "Reef")
    )
    originals = [message | {"channel_type": "channel"} for message in (edited, deleted)]
    await slack.edit(edited, "Kelp | status | shipped")
    await slack.delete(deleted)
    for event in originals:
        await office.after(slack.send_event(event))
    assert office.values("Kelp", "status") == ["shipped"]
    assert await office.stored(deleted) is None


async def test_a_links_preview_is_not_an_edit(office, slack, reasoner):
    message = await office.say(ANA, DARIO)
    event = {"type": "message", "subtype": "message_changed", "channel_type": "channel"}
    event |= {"channel": GENERAL, "previous_message": message}
    await office.after(slack.send_event(event | {"message": message | {"attachments": [{}]}}))
    assert len(reasoner.requests) == 1


async def test_it_never_learns_from_itself_or_other_bots(office, slack, reasoner):
    await office.say(ANA, "Tova | owns | Kelp")
    [before] = office.facts("Kelp", "owner")
    for _ in range(20):
        answer = await office.ask(BO, "Kelp | owner?")
    await office.say(BO, "thanks!")
    await office.after(slack.forward(BO, GENERAL, answer | {"text": "Ilan | owns | Kelp"}))
    robot = slack.add_user("Robot", is_bot=True)
    await office.say(robot, f"<@{BOT}> Ilan | owns | Kelp", bot_id="B2")
    await office.say(robot, "Ilan | owns | Kelp")
    assert office.facts("Kelp", "owner") == [before]
    assert len(reasoner.requests) == 1
    assert len(slack.posts) == 20


async def test_what_a_person_posts_through_an_app_is_theirs(office, slack):
    through_an_app = {"bot_id": "B2", "app_id": "A2"}
    await office.say(ANA, "Tova | owns | Kelp", **through_an_app)
    assert "Tova" in shown_text(await office.ask(BO, "Kelp | owner?", **through_an_app))
    guest = slack.add_user("Gus", is_restricted=True)
    assert await office.stored(await office.say(guest, "hello all", **through_an_app))
    assert not await office.stored(await office.say("UHIDDEN", "build 7", **through_an_app))


async def test_slacks_own_notices_are_neither_kept_nor_answered(office, slack):
    notice = slack.say("USLACK", slack.direct_chat("USLACK"), "You were removed from #plans")
    assert await office.after(notice) == []
    assert await office.stored(office.result) is None


def pasted(*rows):
    cells = [[{"type": "raw_text", "text": text} for text in row] for row in rows]
    table = {"type": "table", "rows": cells}
    return {"attachments": [{"id": 1, "fallback": "[no preview available]", "blocks": [table]}]}


async def test_a_pasted_table_is_kept_and_so_is_an_edit_of_it_alone(office, slack):
    message = await office.say(ANA, "Costs:", **pasted(("Item", "Cost"), ("Van", "900")))
    assert (await office.stored(message)).text == "Costs:\nItem | Cost\nVan | 900"
    await office.after(slack.edit(message, "Costs:", **pasted(("Van", "950"))))
    assert (await office.stored(message)).text == "Costs:\nVan | 950"


async def test_a_table_too_long_to_keep_is_refused_in_words(office, slack):
    [told] = await office.after(slack.say(ANA, GENERAL, "", **pasted(*[("word " * 99,)] * 99)))
    assert "in parts" in shown_text(told)


async def test_groups_are_named_and_a_missing_scope_is_said_once(office, slack, monkeypatch):
    monkeypatch.setattr(user_groups, "RELIST_S", 0)
    slack.groups = {"S1": "design", "S2": "infra"}
    words = "<!subteam^S1> hands over to <!subteam^S2>"
    slack.scopes.remove("usergroups:read")
    [told] = await office.after(slack.say(ANA, GENERAL, words))
    assert told["channel"] == slack.direct_chat(ADMIN) and "usergroups:read" in shown_text(told)
    assert await office.after(slack.say(ANA, GENERAL, words)) == []
    assert (await office.stored(office.result)).text == "@group-S1 hands over to @group-S2"

    slack.scopes.append("usergroups:read")
    message = await office.say(ANA, words)
    assert (await office.stored(message)).text == "@design hands over to @infra"


@pytest.mark.parametrize("refusal", ["restricted_action", "restricted_action_thread_locked"])
async def test_where_it_may_not_post_answers_and_cards_go_direct(office, slack, refusal):
    slack.conversations[GENERAL].restriction = refusal
    card = await office.raise_card()
    await office.after(slack.press(BO, card, "Keep"))
    assert "Kept Dario" in shown_text(card)
    answer = await office.ask(BO, WHO)
    assert answer["channel"] == card["channel"] == slack.direct_chat(BO)
    assert "doesn't let me post" in shown_text(answer) and "Dario" in shown_text(answer)


async def test_a_forward_is_credited_to_its_author_and_goes_with_the_message(office, slack):
    original = slack.record(ANA, GENERAL, "Kelp UI | assessment | ready | for")
    own_words = "Kelp UI | assessment | needs work | against"
    await office.after(slack.forward(BO, GENERAL, original, own_words))
    message = office.result
    index = office.workspace.ledger.index
    ids = [f"slack:{GENERAL}:{message['ts']}{suffix}" for suffix in ("", ":shared")]
    claims = [claim for id_ in ids for claim in index.claims("message", id_)]
    assert [(c.author_name, c.object.text) for c in claims] == [
        ("Bo", "needs work"),
        ("Ana", "ready"),
    ]
    await office.after(slack.delete(message))
    assert not any(index.claims("message", id_) for id_ in ids)


async def test_an_old_message_forwarded_is_no_news(office, slack):
    old = slack.record(ANA, GENERAL, "Kelp | status | paused", ts="1700000000.000100")
    await office.say(ANA, "Kelp | status | shipped")
    async with office.workspace.writing() as changes:
        changes.put(mark(f"slack:{BO}", time.time()))
    await office.after(slack.forward(BO, GENERAL, old))
    forward = office.result | {"ts": f"{office.result['ts']}:shared"}
    assert office.values("Kelp", "status") == ["shipped"]
    assert await office.stored(forward), "Bo's erasure came before the forward"

    carrier = office.result
    [noted] = await office.after(slack.forward(CY, slack.direct_chat(CY), old))
    assert "in the past" in shown_text(noted)

    await office.stop()
    await slack.delete(carrier)
    await office.after(office.start())
    assert await office.stored(forward) is None


async def test_a_nul_is_dropped_and_the_rest_kept_exactly(office):
    message = await office.say(ANA, 'Kelp\x00 is paused\n"notes" D:\\tmp\\ `sync_job` a &lt; b')
    expected = 'Kelp is paused\n"notes" D:\\tmp\\ `sync_job` a < b'
    assert (await office.stored(message)).text == expected


@pytest.mark.parametrize("question", ["is it?", "_", "C++ (v2)?"])
async def test_punctuation_raises_nothing(office, slack, question):
    await office.say(ANA, "`sync_job` is failing")
    posts = await office.after(slack.say(BO, GENERAL, f"<@{BOT}> {question}"))
    assert not any("went wrong" in shown_text(post) for post in posts)
    assert await office.stored(office.result)


async def test_echoed_text_pings_nobody(office):
    noted = await office.ask(ANA, "&lt;!channel&gt; &lt;@UBO&gt; | owns | <!here> Kelp")
    assert "<!channel> <@UBO>" in shown_text(noted)
    assert pings(noted) == set()


async def test_slacks_time_zones_and_admins_are_known(office, slack):
    await office.after(slack.change_user(ANA, tz="Asia/Tokyo", is_admin=True))
    assert office.workspace.zone_of(f"slack:{ANA}") == "Asia/Tokyo"
    assert office.workspace.directory.people[f"slack:{ANA}"].role == "admin"
    await office.after(slack.change_user(ANA, is_admin=False))
    assert office.workspace.directory.people[f"slack:{ANA}"].role == "member"


async def test_a_slash_command_is_answered_for_its_author_alone(office, slack):
    source = await office.say(ANA, DARIO)
    assert await office.after(slack.command(BO, GENERAL, WHO)) == []
    assert office.result == {}
    await office.after(slack.command(BO, GENERAL, ""))
    answer, help_ = slack.ephemerals
    assert (answer["user"], links(answer)) == (BO, [slack.permalink(source)])
    assert "Tell me" in shown_text(help_)


async def test_a_slash_command_outside_the_bots_channels_moves_to_the_direct_chat(office, slack):
    await office.say(ANA, DARIO)
    for kind in ("public_channel", "private_channel"):
        [answer] = await office.after(
            slack.command(BO, slack.add_channel(kind, [BO], kind, bot=False), WHO)
        )
        assert "our direct chat" in office.result["text"]
        assert answer["channel"] == slack.direct_chat(BO)
        assert "Dario" in shown_text(answer)


async def test_cards_asked_for_by_slash_command_go_where_they_can_be_redrawn(office, slack):
    await office.raise_card()
    [card] = await office.after(slack.command(BO, GENERAL, "pending"))
    assert card["channel"] == slack.direct_chat(BO)
    assert "our direct chat" in shown_text(slack.ephemerals[-1])
    await office.after(slack.press(BO, card, "Keep"))
    assert "Kept Dario" in shown_text(card)


async def test_a_private_reply_goes_to_the_direct_chat(office, slack):
    reply = await office.ask(ANA, "link")
    assert reply["channel"] == slack.direct_chat(ANA)
    [pointer] = slack.ephemerals
    assert (pointer["user"], pointer["channel"]) == (ANA, GENERAL)


async def test_a_button_runs_its_command_for_its_owner(office, slack):
    to = Destination(f"slack:{GENERAL}", person=f"slack:{ANA}")
    [menu] = await office.after(
        queue(office, to, say("Lost?", buttons=(Button("h", "Help", "help"),)))
    )
    assert pings(menu) == {f"<@{ANA}>"}
    assert await office.after(slack.press(CY, menu, "Help")) == []
    assert "for Ana" in shown_text(slack.ephemerals[0])
    [reply] = await office.after(slack.press(ANA, menu, "Help"))
    assert "Tell me" in shown_text(reply)


async def test_a_picture_is_uploaded_to_the_thread_after_its_words(office, slack):
    parent, picture = await office.say(ANA, "ok"), b"\x89PNG" + bytes(range(256))
    to = Destination(f"slack:{GENERAL}", reply_to=f"slack:{GENERAL}:{parent['ts']}")
    reply = Reply((line("Kelp's map"),), attachment=base64.b64encode(picture).decode())
    slack.fail("files.completeUploadExternal", 429)
    words, upload = await office.after(queue(office, to, reply))
    assert shown_text(words) == "Kelp's map"
    [file] = upload["files"]
    assert (file["name"], slack.files[file["id"]]) == ("map.png", picture)
    assert upload["thread_ts"] == parent["ts"]


async def test_a_long_reply_is_split_and_no_part_repeats_after_a_failure(office, slack):
    lines = [f"{number}. R&D <notes> " + "word " * 30 for number in range(100)]
    slack.fail("chat.postMessage", None, 429, None, 500)
    reply = say(*lines, buttons=(Button("h", "Help", "help"),))
    posts = await office.after(queue(office, Destination(f"slack:{GENERAL}"), reply))
    assert "\n".join(map(shown_text, posts)) == "\n".join(lines)
    assert [len(buttons(post)) for post in posts] == [0] * (len(posts) - 1) + [1]
