"""`about`, `history`, the lists, the maps and the Home tab."""

import base64
import io

import pytest
from matplotlib.image import imread

from core.model.clock import DAY_S
from core.tools.home import home
from core.tools.maps.neighbourhood import Health, neighbourhood
from core.tools.maps.page import map_page
from core.tools.projects import Projects
from tests import browser
from tests.projects import plan, secret


async def test_a_card_gives_each_fact_its_source_and_can_be_corrected(team):
    await plan(team)
    await team.say("Cy", "migration | status | blocked ;; checkout | opinion | bold | for")
    await team.say("Ben", "checkout | deadline | 2026-03-19")
    [card] = await team.tell("Cy", "about checkout")
    assert card.text.splitlines() == [
        "checkout",
        "Owner: Ben — Ana, 2 Mar 2026",
        "Deadline: Thu 19 Mar — Ben, 2 Mar 2026",
        "Blocked by",
        "• migration (Dario): due Thu 12 Mar, blocked — Ana, 2 Mar 2026",
        "Needed by",
        "• launch (Ana): due Fri 20 Mar — Ana, 2 Mar 2026",
        "Views",
        "• checkout is bold — Cy, 2 Mar 2026",
        "Recent changes",
        "• checkout is due 19 Mar 2026 (was 18 Mar 2026) — Ben, 2 Mar 2026",
    ]
    assert card.reply.lines[1][-1].url == "https://chat.example/m1"
    await team.press("Cy", card, "wrong-1")
    await team.tell("Cy", "Marta")
    assert team.values("checkout", "owner") == ["Marta"]


async def test_history_tells_of_changes_and_endings_in_order(team):
    await team.say("Ana", "Dario | manages | Kelp")
    await team.say("Ben", "Marta | manages | Kelp | change")
    await team.say("Cy", "Marta | manages | Kelp | negated")
    assert (await team.ask("Ana", "history of Kelp")).text.splitlines()[1:] == [
        "• Dario manages Kelp — Ana, 2 Mar 2026",
        "• Marta manages Kelp (was Dario) — Ben, 2 Mar 2026",
        "• No longer so: Marta manages Kelp — Cy, 2 Mar 2026",
    ]


async def test_lists_in_plain_words_are_answers_with_values(team):
    await plan(team)
    await team.say("Ana", "audit | deadline | 2026-03-04 ;; memo | deadline | 2026-03-05")
    await team.say(
        "Ana", "memo | status | finished ;; Ben | owns | memo ;; audit | blocks | launch"
    )

    async def values(question, who="Ben"):
        reply = await team.ask(who, question)
        assert reply.kind == "answer"
        assert reply.data["known"] == bool(reply.data["values"]) == bool(reply.data["cites"])
        return reply.data["values"]

    assert await values("what's due this week?") == ["audit"]
    assert await values("what is due on March 18?") == ["checkout"]
    assert await values("what's due before March 18?") == ["audit", "migration"]
    assert await values("what's due in the next 3 weeks?") == [
        *("audit", "migration", "checkout", "launch")
    ]
    assert await values("what's on my plate?") == ["checkout"]
    assert await values("anything overdue?") == []
    team.now += 3 * DAY_S
    assert await values("anything overdue?") == ["audit"]
    assert await values("what's blocked?") == ["launch"]
    assert "audit | blocks | launch" in (await team.ask("Ben", "why")).text
    assert (await team.ask("Ben", "overdue")).kind == "answer"


async def test_a_question_that_only_starts_like_a_command_is_answered_as_usual(team, reasoner):
    await plan(team)
    reasoner.script["what's due for the launch?"] = "launch | deadline?"
    assert (await team.ask("Ben", "what's due for the launch?")).data["values"] == ["2026-03-20"]
    assert (await team.ask("Ben", "tell me about Zebra?")).data["known"] is False
    reasoner.script["Alerts are broken"] = "alerts | status | broken"
    assert (await team.ask("Ben", "Alerts are broken")).text == "Noted: alerts is broken."
    assert "due this week" in (await team.ask("Ben", "due whenever")).text


async def test_changes_count_from_the_named_day_or_from_ones_last_word(team):
    await plan(team)
    team.now += 2 * DAY_S
    await team.say("Ben", "checkout | status | delayed")
    team.now += 2 * DAY_S
    await team.say("Dario", "migration | deadline | 2026-03-16")
    assert (await team.ask("Cy", "changes since Wednesday")).text.splitlines()[1:] == [
        "• migration is due 16 Mar 2026 (was 12 Mar 2026) — Dario, 6 Mar 2026",
        "• checkout is delayed — Ben, 4 Mar 2026",
    ]
    assert (await team.ask("Ben", "what did I miss?")).data["values"] == ["migration"]
    team.now += 4 * DAY_S
    await team.say("Dario", "launch | status | delayed")
    last_week = (await team.ask("Cy", "changes last week")).text
    assert last_week.startswith("Changes from Mon 2 Mar to Sun 8 Mar")
    assert "checkout is delayed" in last_week and "launch is delayed" not in last_week


async def test_nothing_shown_in_public_changes_with_what_is_said_in_private(team):
    await plan(team)
    commands = ("about checkout", "history checkout", "map checkout", "mine", "due", "overdue")
    commands += ("blocked", "changes", "digest", "about merger")

    async def everything_shown():
        replies = [await team.ask("Ana", command) for command in commands]
        replies += await home(team.workspace, "test:Ben", team.now)
        page = await map_page(team.workspace, team.workspace.directory.public(), team.now, "UTC")
        return [(reply.text, reply.buttons, reply.attachment) for reply in replies], page

    await team.person("Ben")
    before = await everything_shown()
    await secret(
        team,
        "checkout | deadline | 2026-03-01 ;; checkout | depends on | merger ;; "
        "merger | status | blocked ;; Ana | owns | merger ;; Cy | owns | checkout",
    )
    assert await everything_shown() == before
    assert "merger" in (await team.ask("Ana", "about checkout", "@Ana")).text


async def test_the_home_tab_has_my_decisions_my_deadlines_and_recent_changes(team):
    await plan(team)
    await team.say("Ben", "Marta | manages | migration")
    _, _, deadlines, _, card, changes, _ = await home(team.workspace, "test:Ben", team.now)
    assert "Dario or Marta" in card.text
    assert deadlines.text == "Your deadlines\n• checkout: due Wed 18 Mar — Ana, 2 Mar 2026"
    assert "Marta manages migration (awaits a decision)" in changes.text


async def test_a_map_puts_dependencies_in_order_and_marks_what_is_at_risk(team):
    await plan(team)
    await team.say("Ana", "migration | deadline | 2026-03-19 ;; launch | depends on | migration")
    [checkout] = team.view().entities.named("checkout")
    found = neighbourhood(Projects(team.view(), team.now, "UTC"), checkout.id)
    assert [[(box.name, box.health) for box in column] for column in found.columns] == [
        [("migration", Health.FINE)],
        [("checkout", Health.AT_RISK)],
        [("launch", Health.FINE)],
    ]
    assert len(found.arrows) == 2


async def test_a_crowded_map_with_odd_names_stays_a_picture_of_ordinary_size(team):
    names = [r"$\frac{a$ b", "東京 🍜", "W" * 100, *(f"part {n}" for n in range(30))]
    links = ("Kelp | depends on | {}", "Kelp | uses | {} kit")
    await team.say("Ana", " ;; ".join(link.format(name) for name in names for link in links))
    reply = await team.ask("Ana", "map Kelp")
    height, width, _ = imread(io.BytesIO(base64.b64decode(reply.attachment))).shape
    assert 400 < width < 2000
    assert 400 < height < 2560


@pytest.mark.skipif(not browser.CHROMIUM, reason="Chromium is not on the PATH")
async def test_the_page_searches_shows_sources_and_keeps_text_as_text(team):
    markup = "</script><img src=x onerror=document.title=1><!--"
    await plan(team)
    await team.say("Cy", f"checkout | uses | {markup}", url="javascript:document.title=2")
    everything = team.workspace.directory.everything()
    with browser.opened(await map_page(team.workspace, everything, team.now, "UTC")) as page:
        assert len(page.texts("svg a")) == len(page.texts("#results a")) == 7
        page.click("#search")
        page.type("MIGR")
        assert page.texts("#results a") == ["migration", "checkout", "Dario"]
        page.click("svg a", "checkout")
        page.wait_for("document.querySelector('h2')?.textContent === 'checkout'")
        details = page.texts("aside li")
        assert any(item.startswith("Ben owns checkout“Dario | manages") for item in details)
        assert any(item.startswith(f"checkout uses {markup}") for item in details)
        links = page.value("[...document.querySelectorAll('aside a')].map(a => a.href)")
        assert set(links) == {"https://chat.example/m1"}
        assert (page.value("document.title"), page.texts("img")) == ("Cairn map", [])
        assert (page.errors, page.requests) == ([], [page.url])
