import re
from dataclasses import replace

from core.conversation import intake
from core.conversation.turn import respond
from core.model.records import Channel, ChannelKind, Message, Person
from core.privacy import accounts
from core.store.directory import set_membership, update_directory


async def two_budgets(team):
    await team.channel("#leads", ["Ana", "Bo"])
    await team.say("Ana", "Kelp | budget | 120000")
    await team.say("Bo", "Kelp | budget | 150000", "#leads")


async def budget_for(team, name, where):
    return (await team.ask(name, "Kelp | budget?", where)).data["values"]


async def test_a_private_change_shows_only_where_it_can_be_read(team):
    await two_budgets(team)
    assert await budget_for(team, "Ana", "#general") == ["120000"]
    assert await budget_for(team, "Ana", "#leads") == ["150000"]
    assert await budget_for(team, "Ana", "@Ana") == ["150000"]
    assert await budget_for(team, "Chen", "@Chen") == ["120000"]


async def test_leaving_a_channel_ends_access_at_once(team):
    await two_budgets(team)
    await set_membership(team.workspace, "test:#leads", "test:Ana", member=False)
    assert await budget_for(team, "Ana", "@Ana") == ["120000"]


async def test_unconfirmed_membership_leaves_the_scope_out(team):
    await two_budgets(team)
    await team.channel("#leads", ["Ana", "Bo"], members_expire_at=1.0)
    assert await budget_for(team, "Ana", "@Ana") == ["120000"]


async def test_a_channel_that_turns_private_takes_its_history_along(team):
    await team.say("Ana", "Kelp | budget | 120000", "#money")
    await team.channel("#money", ["Ana"])
    reply = await team.ask("Chen", "Kelp | budget?")
    assert (reply.data["known"], reply.data["evidence"]) == (False, [])
    assert await budget_for(team, "Ana", "@Ana") == ["120000"]


async def test_guests_and_shared_channels_do_not_get_public(team):
    await team.say("Ana", "Kelp | budget | 120000")
    await team.person("Gus", outsider=True)
    await team.channel("#vendors", ["Gus"], ChannelKind.PUBLIC)
    await team.channel("#connect", ["Ana"], shared=True)
    for name, where in [("Gus", "@Gus"), ("Ana", "#vendors"), ("Ana", "#connect")]:
        assert await budget_for(team, name, where) == []


async def test_no_card_reveals_a_private_claim_but_a_wider_reader_can_settle_it(team):
    await team.channel("#leads", ["Ana"])
    await team.say("Ana", "Kelp | owner | Tova", "#leads")
    assert await team.say("Chen", "Kelp | owner | Ilan") == []
    assert "Nothing is waiting" in (await team.ask("Chen", "pending", "@Chen")).text

    _, card = await team.tell("Ana", "pending", "@Ana")
    await team.press("Ana", card, "replace")
    assert team.values("Kelp", "owner", "@Ana") == ["Ilan"]
    assert team.values("Kelp", "owner", "#leads") == ["Tova"]


async def test_a_card_is_not_passed_to_someone_who_cannot_read_both_sources(team):
    await team.channel("#leads", ["Ana"])
    await team.say("Chen", "Kelp | owner | Ilan")
    [card] = await team.say("Ana", "Kelp | owner | Tova", "#leads")
    assert await team.tick("2026-03-05T09:00") == []
    assert (await team.press("Chen", card, "keep")).refused
    await team.press("Ana", card, "replace")
    assert team.values("Kelp", "owner") == ["Ilan"]


async def test_the_extractor_and_the_linker_know_no_private_name(team, reasoner):
    await team.tell("Ana", "Project Alpha | status | secret", "@Ana")
    assert await team.say("Bo", "Alpha Initiative | status | open") == []
    assert "Project Alpha" not in repr(reasoner.requests[-1])
    assert "Project Alpha" not in (await team.ask("Bo", "split Projct Alpa")).text


async def test_a_name_first_used_in_private_is_the_same_entity_in_public(team):
    await team.tell("Ana", "Kelp | status | paused", "@Ana")
    await team.say("Bo", "Kelp | owner | Tova")
    assert len(team.view("@Ana").entities.named("Kelp")) == 1


async def test_a_code_links_two_accounts_once(team):
    await two_budgets(team)
    workspace = team.workspace
    [issued] = await team.tell("Ana", "link")
    assert issued.to.direct
    code = re.search(accounts.CODE, issued.text)[0]
    assert await accounts.is_link_code(workspace, f"/link {code.lower()}", "other")
    assert not await accounts.is_link_code(workspace, code, "test")

    async def send_from(id_, text):
        chat = Channel(f"{id_}:chat", "chat", ChannelKind.DIRECT, (id_,))
        await update_directory(workspace, people=[Person(id_, "A", outsider=True)], channels=[chat])
        message = Message(f"{id_}:{text}", chat.id, id_, "A", team.now, text)
        await intake.receive(workspace, replace(message, addressed=True))
        await respond(workspace, message.id)
        return workspace.directory.of_channel(chat.id).channels

    assert await send_from("other:1", f"link {code}") >= {"test:#general", "test:#leads"}
    assert await send_from("other:2", f"link {code}") == {"other:2:chat"}
    assert await send_from("other:1", "unlink") == {"other:1:chat"}
