"""Recaps, search, `learned` and `more`."""

import re

import pytest

from core.model.clock import DAY_S
from core.model.records import Message
from core.store.messages import Lane, Progress
from core.tools import points

JOKE = "who left half a lasagne in the fridge"


class WordJudge:
    """The test embedder knows no meanings, so small talk is whatever is close to one joke."""

    def __init__(self, embedder):
        [self.joke] = embedder.encode([f"Ben: {JOKE}"])

    def score(self, vector):
        return 0.0 if vector @ self.joke > 0.7 else 0.6


@pytest.fixture(autouse=True)
def judge(monkeypatch):
    monkeypatch.setattr(points, "news_judge", WordJudge)


async def every_page(team, name, text, where="#general", **fields):
    replies = [await team.ask(name, text, where, **fields)]
    while "more" in [button.option for button in replies[-1].buttons]:
        replies.append(await team.ask(name, "more", where, **fields))
    return replies


def rows(reply):
    return [row.partition(" — ")[0] for row in reply.text.splitlines()]


async def test_a_recap_leads_with_decisions_and_tells_each_thing_as_it_ended_up(team):
    await team.say("Ana", "Kelp | deadline | 2026-03-20")
    await team.say("Ben", "+task write the memo | people=I")
    await team.say("Ben", "+task fix login | people=I")
    await team.say("Ben", JOKE)
    await team.say("Cy", "the printer is out of toner again")
    await team.say("Ana", "Kelp | deadline | 2026-03-27")
    await team.say("Ben", "~login | state=done")
    await team.say("Ana", "+choice Norva | passed_over=Till")
    [post] = await team.tell("Dee", "recap")
    assert rows(post) == [
        "Recap in #general since Mon 23 Feb",
        "Decisions",
        "• Ana chose Norva over Till",
        "Changes",
        "• Kelp is due 27 Mar 2026 (was 20 Mar 2026)",
        "Open tasks",
        "• Write the memo (Ben)",
        "Done",
        "• Fix login (Ben): done",
        "Also said",
        "• “the printer is out of toner again”",
        "I read all 8 messages, and left out 1 that looked like small talk "
        "and 2 that later ones overtook.",
    ]
    assert all(spans[-1].url for spans in post.reply.lines if spans[0].text.startswith("•"))
    await team.press("Dee", post, "asides")
    assert rows(team.courier.posts[-1])[1:] == [
        "• “Kelp | deadline | 2026-03-20” (since changed)",
        "• “+task fix login | people=I”",
        f"• “{JOKE}”",
    ]


async def test_a_thread_is_recapped_alone_however_old(team):
    await team.say("Ana", "payouts are failing for euro accounts")
    root = team.last.id
    await team.say("Cy", "the printer is out of toner again")
    team.now += 40 * DAY_S
    await team.say("Ben", "a new certificate mended it", thread=root)
    reply = await team.ask("Dee", "summarise this thread", thread=root)
    assert rows(reply)[1:] == [
        "• “payouts are failing for euro accounts”",
        "• “a new certificate mended it”",
        "I read both messages.",
    ]
    assert "inside the thread" in (await team.ask("Dee", "summarise this thread")).text


async def test_a_recap_of_2000_messages_is_complete(team):
    await team.say("Ben", JOKE)
    kinds = {0: "+choice option{}", 100: "+task chore{} | people=I", 199: "parcel{} has arrived"}
    texts = [kinds.get(n % 200, JOKE).format(n) for n in range(1999)]
    messages = [
        Message(f"test:bulk{n}", "test:#general", "test:Ben", "Ben", team.now + n // 7, text)
        for n, text in enumerate(texts)
    ]
    await team.workspace.messages.add([(m, Progress.unread(m, Lane.LIVE)) for m in messages])
    team.now += 3600
    await team.settle()
    pages = await every_page(team, "Ana", "recap")
    told = re.findall(r"(?i)(?:option|chore|parcel)\d+", "\n".join(page.text for page in pages))
    wanted = re.findall(r"(?:option|chore|parcel)\d+", " ".join(texts))
    assert sorted(word.lower() for word in told) == sorted(wanted) and len(wanted) == 29
    assert pages[0].text.count("option") == 10, "the oldest decision outranks the latest news"
    assert pages[0].text.endswith(
        "all 2,000 messages, and left out 1,971 that looked like small talk."
    )


async def test_what_was_missed_starts_from_ones_last_word(team):
    await team.say("Ana", "the lease is signed")
    await team.say("Ben", "see you next week")
    team.now += 9 * DAY_S
    await team.say("Ana", "the van is booked", "#ops")
    await team.say("Ana", "the audit has begun")
    await team.say("Ben", "back at my desk")
    assert (await team.ask("Ben", "what did I miss?", "@Ben")).data["values"] == [
        "the audit has begun",
        "the van is booked",
    ]
    assert "audit" not in (await team.ask("Ben", "what did I miss in #ops since Monday")).text


async def test_a_projects_status_and_a_colleagues_notes_keep_to_their_subject(team):
    await team.say("Ben", "+task order the hull | people=I | about=Lifeboat")
    team.now += 20 * DAY_S
    await team.say("Ana", "Lifeboat | deadline | 2026-04-20")
    await team.say("Cy", "the oars have come", "#lifeboat")
    await team.say("Ben", "the printer is out of toner again")
    status = (await team.ask("Ana", "weekly status for Lifeboat", "@Ana")).text
    assert all(words in status for words in ("Order the hull", "oars", "20 Apr"))
    assert "printer" not in status
    notes = (await team.ask("Ana", "notes for my 1:1 with Ben", "@Ana")).text
    assert "Order the hull" in notes and "printer" in notes and "oars" not in notes


async def test_nothing_private_or_taken_back_is_shown(team):
    await team.say("Ana", "Kelp | owner | Dario")
    await team.tell("Ana", "forget that")
    await team.say("Ana", "Kelp | status | paused")
    commands = ("recap", "recap Kelp", "recap with Ana", "missed", "search Kelp", "learned")
    commands += ("search Kelp from Ana", "learned Kelp", "recap #leads", "search in #leads")

    async def shown():
        return [(await team.ask("Ben", command)).text for command in commands]

    before = await shown()
    await team.channel("#leads", ["Ana", "Ben"])
    await team.say("Ana", "Kelp | status | cancelled ;; +task close Kelp | people=I", "#leads")
    assert await shown() == before
    assert "Dario" not in " ".join(before) and "paused" in before[0]


async def test_search_filters_by_channel_person_and_period(team):
    await team.say("Ana", "the first invoice went out")
    team.now += 7 * DAY_S
    await team.say("Ana", "two invoices are unpaid", "#ops")
    await team.say("Ben", "that invoice from Acme is wrong")
    await team.say("Ben", "lunch is here")
    for text, found in (
        ("invoice", ["that", "the", "two"]),
        ("invoice in #ops", ["two"]),
        ("invoice from Ana last week", ["the"]),
        ("invoice from Acme", ["that"]),
        ("from:Ben in:general", ["lunch", "that"]),
        ("zebra", []),
    ):
        values = (await team.ask("Cy", f"search {text}")).data["values"]
        assert sorted(value.split()[0] for value in values) == found, text


async def test_what_was_learned_is_paged_and_can_be_corrected(team):
    await team.say("Ana", " ;; ".join(f"thing{n} | owner | Dario" for n in range(10)), "#ops")
    await team.say("Ben", "+task order toner | people=I")
    await team.say("Ben", "~toner | state=done")
    [first] = await team.tell("Cy", "what have you learned?")
    assert rows(first)[1] == "1. a task for Ben: order toner, done"
    assert rows(await team.ask("Cy", "more"))[1:] == [
        f"{n + 2}. Dario owns thing{n}" for n in range(7, 10)
    ]
    assert "no more" in (await team.ask("Cy", "more")).text
    await team.press("Cy", first, "wrong-1")
    await team.press("Cy", first, "wrong-2")
    assert team.values("thing0", "owner") == []
    here = await team.ask("Cy", "what have you learned in this channel today")
    assert rows(here)[1:] == ["1. a task for Ben: order toner"]


async def test_a_digest_has_ones_day_and_puts_a_decision_before_later_news(team):
    assert (
        "starts with your day" in (await team.ask("Ben", "digest daily with my day", "@Ben")).text
    )
    await team.tell("Ben", "+event dentist | when=2026-03-03T15:00", "@Ben")
    await team.say("Ana", "+event offsite | when=2026-03-03T10:00 | people=Ana")
    await team.say("Ana", "+choice Norva | passed_over=Till")
    await team.say("Ana", "Kelp | status | paused | change")
    await team.say("Ana", " ;; ".join(f"thing{n} | owner | Dario" for n in range(10)))
    [digest] = [post for post in await team.tick("2026-03-03T09:00") if "Digest" in post.text]
    assert rows(digest)[1:7] == [
        "Your day",
        "• Today at 15:00: dentist",
        "Decided",
        "• Ana chose Norva over Till",
        "Changed",
        "• Kelp is paused",
    ]


async def test_more_goes_back_through_a_long_history(team):
    await team.say("Ana", " ;; ".join(f"Kelp | depends on | part{n}" for n in range(35)))
    pages = await every_page(team, "Ben", "history Kelp")
    assert [page.text.count("depends on") for page in pages] == [30, 5]
