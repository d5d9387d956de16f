"""Lists of tasks, their buttons, and the decision log. The clock starts on Mon 2 Mar 2026."""

import re

import pytest

from core.model.clock import DAY_S
from core.tools import registry
from core.tools.definition import Group
from tests.plans import call, every_page, pressed, values


async def work(team):
    await team.say("Bo", "+task fix double refunds | code=PAY-432 | people=I | when=2026-03-04")
    await team.say("Cy", "+task webhook retries | code=PAY-423 | people=I | blocker=a new queue")
    await team.say("Ana", "+task access review | people=Bo,Cy | asked_by=I | when=2026-03-06")
    await team.say("Di", "+task update the email template")
    await team.say("Ana", "Bo | owns | Kelp ;; Kelp | deadline | 2026-03-05")


async def test_tasks_and_projects_stand_in_one_list_by_owner_date_and_state(team):
    await work(team)
    assert (await team.ask("Bo", "mine")).text.splitlines() == [
        "Yours",
        "• PAY-432 fix double refunds: due Wed 4 Mar — Bo, 2 Mar 2026",
        "• Kelp: due Thu 5 Mar — Ana, 2 Mar 2026",
        "• Access review: due Fri 6 Mar — Ana, 2 Mar 2026",
    ]
    assert values(await call(team, "tasks", about="cy")) == [
        "access review",
        "PAY-423 webhook retries",
    ]
    assert (await team.ask("Ana", "unowned")).data["values"] == ["update the email template"]
    assert (await team.ask("Ana", "owed to me")).data["values"] == ["access review"]
    assert (await team.ask("Di", "owed to me")).data["known"] is False
    assert "(Cy): blocked (a new queue)" in (await team.ask("Ana", "blocked")).text
    soon = ["PAY-432 fix double refunds", "Kelp"]
    assert (await team.ask("Ana", "due by Thursday")).data["values"] == soon
    team.now += 4 * DAY_S
    assert (await team.ask("Ana", "overdue")).data["values"] == soon[::-1]


async def test_one_task_is_found_by_loose_words_and_never_by_another_code(team):
    await work(team)
    await team.say("Bo", "~refunds | state=done")
    for words in ("432", "pay 432", "the dobule refund thing"):
        assert (
            "“PAY-432 fix double refunds” (Bo) is done."
            in (await call(team, "tasks", about=words)).text
        )
    assert "blocked (a new queue)" in (await call(team, "tasks", about="423", state="done")).text
    assert values(await call(team, "tasks", about="it")) == ["Cy"]
    for words in ("PAY-433", "OPS-432", "the office move"):
        assert values(await call(team, "tasks", about=words)) == []


async def test_buttons_finish_put_off_and_hand_over_and_can_be_undone(team):
    await work(team)
    [mine] = await team.tell("Bo", "mine")
    done = await pressed(team, "Bo", mine, "Done: PAY-432")
    assert (await team.ask("Bo", "mine")).data["values"] == ["Kelp", "access review"]
    await pressed(team, "Bo", done, "Undo")
    menu = await pressed(team, "Bo", await pressed(team, "Bo", mine, "Snooze"), "PAY-432")
    assert "due Wed 11 Mar" in (await pressed(team, "Bo", menu, "A week")).text
    menu = await pressed(team, "Bo", await pressed(team, "Bo", mine, "Hand over"), "PAY-432")
    await pressed(team, "Bo", menu, "Di")
    assert (await team.ask("Di", "mine")).data["values"] == ["PAY-432 fix double refunds"]


async def test_a_change_that_fits_several_tasks_asks_first(team):
    await team.say("Bo", "+task print the posters | people=I ;; +task print the menus | people=I")
    [question] = await team.tell("Ana", "done print")
    assert len((await team.ask("Bo", "mine")).data["values"]) == 2
    await pressed(team, "Ana", question, "print the menus")
    assert (await team.ask("Bo", "mine")).data["values"] == ["print the posters"]


async def test_closing_a_public_task_in_private_holds_there_until_it_is_passed_on(team):
    await team.say("Bo", "+task send the deck | people=I")
    await team.say("Bo", "~deck | title=send the deck about the merger", "@Bo")
    [echo] = await team.tell("Bo", "done deck", "@Bo")
    assert (await team.ask("Ana", "tasks")).data["values"] == ["send the deck"]
    await pressed(team, "Bo", echo, "Tell #general")
    told = [post.text for post in team.courier.posts if post.to.channel == "test:#general"]
    assert told[-1] == "Bo says that “send the deck” is done."
    assert (await team.ask("Ana", "tasks")).data["known"] is False


async def test_the_offer_to_pass_it_on_follows_what_is_said_in_passing_too(team):
    await team.say("Bo", "+task send the deck | people=I")
    [noted] = await team.say("Bo", "~deck | state=dropped", "@Bo")
    await pressed(team, "Bo", noted, "Tell #general")
    assert (await team.ask("Ana", "tasks")).data["known"] is False


@pytest.mark.parametrize(
    "text",
    [
        "done with the deck, starting on the budget",
        "tick off milk and add eggs",
        "add milk to the shopping list and nails to the shed list",
        "add it to the shopping list",
        "add task call the bank and remind me at 4",
        "cancel the retro and book a room",
        "agenda for Thursday: pricing, hiring",
        "decisions from today: we ship on Friday",
        "total 45 for the tickets",
        "away tomorrow",
    ],
)
def test_no_command_swallows_a_statement_or_half_a_request(text):
    groups = {found.tool.group for found in registry.parse(text)}
    assert groups.isdisjoint({Group.TASKS, Group.CALENDAR, Group.LISTS})


async def test_a_task_noted_in_a_direct_chat_is_ones_own_and_is_not_noted_twice(team):
    added = await team.ask("Ana", "add task renew the lease by Friday", "@Ana")
    assert added.text == "Added a task for Ana: renew the lease, due Fri 6 Mar."
    assert "already" in (await team.ask("Ana", "add task renew the lease", "@Ana")).text
    assert (await team.ask("Ana", "mine", "@Ana")).data["values"] == ["renew the lease"]


async def test_a_task_is_listed_once_though_accepting_it_gave_a_fact(team):
    await team.say("Ana", "+task access review | people=Bo ;; access review | status | planned")
    await team.say("Bo", "it | assignee | I")
    assert (await team.ask("Bo", "mine")).text.lower().count("access review") == 1


async def test_a_list_of_300_tasks_is_complete_though_some_are_finished_on_the_way(team):
    for first in range(0, 300, 50):
        said = (f"+task count shelf {n} | people=I" for n in range(first, first + 50))
        await team.say("Bo", " ;; ".join(said))
    [first] = await team.tell("Bo", "mine")
    assert first.text.startswith("Yours (300)") and len(values(first)) == 300
    await pressed(team, "Bo", await pressed(team, "Bo", first, "Done…"), "count shelf 0")
    seen = re.findall(r"shelf (\d+)", await every_page(team, "Bo", first))
    assert sorted(map(int, seen)) == list(range(300))


async def test_a_subject_is_found_by_its_channel_or_by_the_start_of_its_thread(team):
    await team.say("Ana", "which printer for the atlas?", "#books")
    await team.say(
        "Bo", "+choice Tallis ;; +task sign it | people=I", "#books", thread=team.last.id
    )
    await team.say("Cy", "+task water the ferns | people=I")
    assert values(await call(team, "decisions", about="the printer")) == ["Tallis"]
    assert "sign it" in (await team.ask("Ana", "tasks books")).text


async def test_the_log_tells_what_was_chosen_reversed_and_only_floated(team):
    await team.say("Ana", "+choice automatic | about=failover | reason=nobody is up at 3")
    await team.say("Bo", "+choice rewrite the ledger | state=proposed")
    await team.say(
        "Cy",
        "~automatic | state=reversed | reason=it charged twice ;; "
        "+choice a manual switch | about=failover | passed_over=a timer | reason=it is safer",
    )
    assert (await call(team, "decisions", about="automatic")).text.splitlines() == [
        "• Failover: Cy chose “a manual switch” over a timer. Why: it is safer. — Cy, 2 Mar 2026",
        "• Failover: Cy reversed the earlier choice of “automatic”. Why: it charged twice. "
        "— Cy, 2 Mar 2026",
    ]
    assert values(await call(team, "decisions", about="rewriting the ledger")) == ["not decided"]
    assert values(await call(team, "decisions", about="the logo")) == []
    await team.tell("Ana", "add task book a room")
    [log] = await team.tell("Ana", "decisions")
    assert log.text.index("a manual switch") < log.text.index("book a room")
    await pressed(team, "Ana", log, "Undo 1")
    assert (await team.ask("Ana", "tasks")).data["known"] is False


async def test_nothing_shown_in_public_changes_with_items_said_in_private(team):
    await work(team)
    await team.say("Ana", "+event review | when=2026-03-03T10:00 ;; +entry tea | list_name=kitchen")
    await team.say("Ana", "+measure taxi | amount=20 EUR ;; +choice Postgres | about=database")
    commands = ("mine", "tasks", "due", "blocked", "unowned", "tasks merger", "agenda", "absences")
    commands += ("rota", "clashes tomorrow at 10am", "calendar file", "decisions", "lists", "total")
    commands += ("show merger list", "total merger", "agenda for merger", "decisions merger")

    async def everything_shown():
        replies = [await team.ask("Bo", command) for command in commands]
        return [(reply.text, reply.buttons, reply.attachment, reply.data) for reply in replies]

    before = await everything_shown()
    await team.channel("#leads", ["Ana", "Bo"])
    for said in (
        "~refunds | state=done ;; ~review | when=2026-03-04T11:00 ;; ~tea | state=ticked",
        "+task merger papers | people=Bo | when=2026-03-03 ;; +entry pens | list_name=merger",
        "+event merger call | when=2026-03-03T10:00 ;; +measure merger fee | amount=9 EUR",
        "+event leave | sort=absence | people=Bo | when=2026-03-03 ;; +choice the merger",
        "+event on call | sort=rota | people=Bo | when=2026-W10",
    ):
        await team.say("Ana", said, "#leads")
    assert await everything_shown() == before
    assert "merger papers" in (await team.ask("Bo", "mine", "@Bo")).data["values"]
