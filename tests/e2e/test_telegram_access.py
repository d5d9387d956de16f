"""Who is heard, and which groups a direct chat may read."""

import re
import time
from dataclasses import replace

from bots.telegram.client import open_bot
from bots.telegram.roster import Roster
from bots.telegram.settings import TelegramSettings
from core.privacy import admission
from core.privacy.accounts import issue_code
from core.store.changes import Changes
from tests.fakes.telegram import TOKEN
from tests.fakes.telegram_world import ANONYMOUS_ADMIN
from tests.team import Team, eventually

pytest_plugins = ["tests.telegram_team"]

OWNER = "Tova | owns | Kelp"


async def everything_stored(workspace):
    return await workspace.graph.read("MATCH (n) RETURN properties(n) ORDER BY ID(n)")


async def link_code(workspace, person_id):
    changes = Changes()
    code = issue_code(changes, workspace.directory.people[person_id])
    await workspace.commit(changes)
    return code


async def test_the_printed_code_pairs_one_owner_once(unpaired, telegram, capsys):
    crew, printed = unpaired, []
    await crew.stop()
    await crew.start()
    found = await eventually(
        lambda: (
            printed.append(capsys.readouterr().err) or re.search(r"start=(\w+)", "".join(printed))
        )
    )
    assert "no owner yet" in (await crew.turned_away(crew.ana, "/start " + "A" * 16)).text

    telegram.deliver_twice = True
    [welcome] = await crew.say(crew.ana, f"/start {found[1]}")
    assert welcome.text.startswith("Paired")
    assert "private" in (await crew.turned_away(crew.bo, found[1])).text
    assert await admission.admitted_people(crew.workspace) == [f"telegram:{crew.ana['id']}"]
    assert found[1] not in str(await everything_stored(crew.workspace))


async def test_a_code_pairs_nobody_from_a_group_or_after_a_day(unpaired, telegram, monkeypatch):
    crew = unpaired
    group = await crew.new_group("Anyone")
    await crew.say(crew.bo, f"/start {await admission.issue_pairing_code(crew.workspace)}", group)
    monkeypatch.setattr(admission, "PAIRING_LIFETIME_S", -1)
    await crew.say(crew.bo, await admission.issue_pairing_code(crew.workspace))
    assert not admission.has_owner(crew.workspace)


async def test_strangers_store_nothing_and_cost_no_model_call(crew, telegram, reasoner):
    card = telegram.sent[0]
    before = await everything_stored(crew.workspace)
    for name in ("interpret", "extract", "compose"):
        setattr(reasoner, name, lambda *_, name=name: reasoner.requests.append(name))
    eve = telegram.user("Eve")
    assert f"/admit {eve['id']}" in (await crew.turned_away(eve, OWNER)).text
    theirs = telegram.group("Theirs", [eve])
    telegram.set_bot(eve, theirs, "administrator")
    telegram.join(crew.bo, theirs)
    for chat in (None, theirs):
        for text in (OWNER, "@cairn_bot who owns Kelp", "/admit", f"/admit {eve['id']}"):
            telegram.edit(telegram.say(eve, text, chat), "edited")
    assert (await crew.press(eve, replace(card, json=crew.last), data="a:b"))["alert"]

    assert await everything_stored(crew.workspace) == before
    assert reasoner.requests == []
    await eventually(lambda: telegram.sent[-1].chat == theirs.id)
    assert [sent.chat for sent in telegram.sent[2:]] == [eve["id"], theirs.id]


async def test_a_group_is_greeted_in_three_lines_and_heard_there_only(crew, telegram):
    greeting = telegram.sent[-1]
    assert (greeting.chat, len(greeting.text.splitlines())) == (crew.group.id, 3)
    await crew.say(crew.bo, OWNER, crew.group)
    assert crew.values("Kelp", "owner") == ["Tova"]
    assert "private" in (await crew.turned_away(crew.bo, "Kelp | owner?")).text


async def test_an_admin_admits_a_group_that_someone_else_added_the_bot_to(crew, telegram):
    group = telegram.group("Design", [crew.ana, crew.bo])
    telegram.set_bot(crew.bo, group)
    await eventually(lambda: "/admit" in telegram.sent[-1].text)
    early = telegram.say(crew.bo, "Ilan | owns | Reef", group)
    telegram.say(crew.ana, "/admit", group)
    await crew.say(crew.bo, OWNER, group)
    assert len(telegram.sent[-1].text.splitlines()) == 3
    assert await crew.stored(early) is None
    assert crew.values("Kelp", "owner", group) == ["Tova"]

    assert "no longer listen" in (await crew.ask(crew.ana, "unadmit Design")).text
    await crew.say(crew.bo, "Ilan | owns | Reef", group)
    assert await crew.stored(crew.last) is None
    assert crew.values("Kelp", "owner", crew.ana) == []


async def test_admitting_and_unadmitting_people(crew):
    await crew.say(crew.bo, "morning", crew.group)
    assert "admin role" in (await crew.ask(crew.bo, "admit Bo", crew.group)).text
    assert "Admitted Bo" in (await crew.ask(crew.ana, "/admit @bo_tg")).text
    await crew.ask(crew.ana, f"admit {crew.cy['id']}")
    assert (await crew.ask(crew.cy, OWNER)).text.startswith("Noted")
    assert "don't know" in (await crew.ask(crew.ana, "admit Zed")).text
    assert "is an admin" in (await crew.ask(crew.ana, "unadmit Ana")).text

    await crew.ask(crew.ana, "unadmit Cy")
    assert "private" in (await crew.turned_away(crew.cy, OWNER)).text
    listing = await crew.ask(crew.ana, "admitted", crew.group)
    assert listing.chat == crew.ana["id"]
    assert re.findall(r"(\w+) \(", listing.text) == ["Ana", "Bo", "Billing"]


async def test_a_private_answer_that_cannot_be_delivered_never_reaches_the_group(crew, telegram):
    hint = await crew.ask(crew.bo, "link", crew.group)
    assert (hint.chat, "press Start" in hint.text) == (crew.group.id, True)
    await crew.turned_away(crew.bo, "/start")
    assert (await crew.ask(crew.bo, "link", crew.group)).chat == crew.bo["id"]


async def test_a_link_code_from_the_team_lets_a_stranger_in(crew, telegram):
    slack = Team(crew.workspace)
    await slack.say("Dee", OWNER)
    await crew.ask(crew.ana, "help")
    assert crew.values("Kelp", "owner", crew.ana) == []

    dee = telegram.user("Dee")
    await crew.ask(dee, f"link {await link_code(crew.workspace, 'test:Dee')}")
    assert (await crew.ask(dee, "Kelp | owner?")).text.startswith("Tova")
    assert crew.values("Kelp", "owner", crew.group) == []


async def test_a_link_code_made_on_telegram_lets_nobody_in(crew):
    await crew.say(crew.bo, "morning", crew.group)
    code = await link_code(crew.workspace, f"telegram:{crew.bo['id']}")
    await crew.say(crew.bo, f"link {code}")
    assert not await admission.is_admitted(crew.workspace, f"telegram:{crew.bo['id']}")


async def test_a_direct_chat_reads_a_group_only_while_telegram_confirms_membership(crew, telegram):
    await crew.say(crew.ana, f"admit {crew.cy['id']}")
    await crew.say(crew.bo, OWNER, crew.group)

    async def cy_knows():
        return "Tova" in (await crew.ask(crew.cy, "Kelp | owner?")).text

    assert await cy_knows()
    telegram.fail("getChatMember", 500)
    assert not await cy_knows()
    assert await cy_knows()
    telegram.leave(crew.cy, crew.group, silently=True)
    assert not await cy_knows()
    telegram.join(crew.cy, crew.group)
    assert await cy_knows()

    telegram.set_bot(crew.ana, crew.group, "kicked")
    assert not await cy_knows()


async def test_groups_and_direct_chats_keep_their_own_secrets(crew):
    other = await crew.new_group("Other")
    await crew.say(crew.ana, "Kelp | status | paused")
    await crew.say(crew.bo, OWNER, other)
    assert "paused" not in (await crew.ask(crew.ana, "Kelp | status?", crew.group)).text
    assert "Tova" not in (await crew.ask(crew.ana, "Kelp | owner?", crew.group)).text
    assert "Tova" in (await crew.ask(crew.ana, "Kelp | owner?")).text


async def test_a_round_drops_leavers_and_its_word_expires(crew, telegram, monkeypatch):
    for user in (crew.bo, crew.cy):
        await crew.say(user, "morning", crew.group)
    telegram.leave(crew.cy, crew.group, silently=True)
    async with open_bot(TelegramSettings(bot_token=TOKEN, api_url=telegram.url)) as bot:
        await Roster(crew.workspace, bot).confirm_all()

    def reads(user):
        audience = crew.workspace.directory.of_person(f"telegram:{user['id']}")
        return audience.reads(f"telegram:{crew.group.id}")

    assert (reads(crew.bo), reads(crew.cy)) == (True, False)
    telegram.leave(crew.ana, crew.group)
    await crew.settle()
    assert not reads(crew.ana)
    await crew.stop()
    later = time.time() + 3600
    monkeypatch.setattr(time, "time", lambda: later)
    assert not reads(crew.bo)


async def test_an_owner_who_is_anonymous_admits_the_group_with_a_button(crew, telegram):
    group = telegram.group("Board", [crew.ana, crew.bo])
    telegram.set_bot(ANONYMOUS_ADMIN, group)
    await eventually(lambda: "/admit" in telegram.sent[-1].text)
    telegram.say(ANONYMOUS_ADMIN, "/admit", group, sender_chat=group.json)
    await eventually(lambda: telegram.sent[-1].buttons)
    offer = telegram.sent[-1]
    assert (await crew.press(crew.bo, offer, "Admit this group"))["alert"]
    await crew.say(crew.bo, "Ilan | owns | Reef", group)
    assert await crew.stored(crew.last) is None

    await crew.press(crew.ana, offer, "Admit this group")
    assert telegram.sent[-1].text.startswith("Hello") and "Ana" not in telegram.sent[-1].text
    await crew.say(crew.bo, "Tova | owns | Kelp", group)
    assert crew.values("Kelp", "owner", group) == ["Tova"]


async def test_the_warning_about_privacy_mode_follows_the_mode(crew, telegram):
    for mode in (True, False):
        telegram.privacy_mode = mode
        await crew.new_group("Next")
        assert ("privacy mode" in telegram.sent[-1].text) == mode


async def test_a_group_is_told_when_privacy_mode_hides_it(crew, telegram):
    await crew.stop()
    telegram.privacy_mode = True
    await crew.start()
    group = await crew.new_group("Quiet")
    assert "privacy mode" in telegram.sent[-1].text
    telegram.set_bot(crew.ana, group, "administrator")
    assert await crew.say(crew.bo, OWNER, group) == []
    assert crew.values("Kelp", "owner", group) == ["Tova"]


async def test_someone_who_erases_their_data_is_still_admitted(crew, telegram):
    await crew.say(crew.ana, f"admit {crew.cy['id']}")
    await crew.say(crew.cy, OWNER)
    warning = await crew.ask(crew.cy, "/forget_me")
    await crew.press(crew.cy, warning, "Erase my data")
    await eventually(lambda: telegram.sent[-1].text.startswith("Done"))
    await crew.settle()
    assert crew.values("Kelp", "owner", crew.cy) == []
    assert await admission.is_admitted(crew.workspace, f"telegram:{crew.cy['id']}")
