"""The read path's own rules, with a scripted reasoner."""

from dataclasses import replace

import pytest

from core.conversation import intake
from core.conversation.once import answer_question
from core.memory.budget import row_tokens
from core.memory.evidence import gather
from core.memory.graph_walk import HUB_SLOTS
from core.memory.strategy import HYBRID, STRATEGIES
from core.model.clock import DAY_S
from core.model.errors import TransientError
from core.model.records import ChannelKind, Review
from core.reasoners.interface import Composition, Outcome
from core.store.changes import Changes
from core.tools.request import Request
from tests.fakes.reasoner import ScriptedReasoner
from tests.team import Team


class Watched(ScriptedReasoner):
    """Keeps what it was shown, and gives `replies` before its own."""

    def __init__(self):
        super().__init__()
        self.shown = []
        self.replies = []

    async def take_turn(self, turn, desk):
        if self.replies:
            return Outcome(answer=await self.compose(await desk.evidence()))
        return await super().take_turn(turn, desk)

    async def compose(self, request):
        self.shown.append(request)
        if not self.replies:
            return await super().compose(request)
        reply = self.replies.pop(0)
        if isinstance(reply, Exception):
            raise reply
        return reply


@pytest.fixture
def reasoner():
    return Watched()


async def request_for(team, text, where="#general"):
    message = await team.message("Bo", text, where)
    directory = team.workspace.directory
    channel, person = directory.channels[message.channel], directory.people[message.author]
    audience = directory.of_channel(channel.id)
    return Request(team.workspace, message, person, channel, audience, Changes())


def triples(request):
    return {(fact.holder, fact.relation, fact.value.text) for fact in request.facts}


async def test_a_reply_leads_with_the_answer_then_links_who_said_it_and_when(team):
    await team.say("Ana", "Tova | owns | Kelp")
    told = team.last

    reply = await team.ask("Bo", "Kelp | owner?")

    assert reply.text == "Tova\n• Tova owns Kelp — Ana, 2 Mar 2026"
    assert reply.lines[1][-1].url == told.url
    assert reply.kind == "answer"
    assert reply.data == {
        "known": True,
        "values": ["Tova"],
        "cites": [told.id],
        "evidence": [told.id],
    }


async def test_recall_widens_only_while_there_is_no_answer(team, reasoner):
    await team.say("Ana", "Kelp | depends on | Reef ;; Reef | depends on | Slate")
    await team.say("Ana", "Ilan | owns | Slate")

    await team.ask("Bo", "Kelp | depends on?")
    assert [triples(shown) for shown in reasoner.shown] == [{("Kelp", "depends on", "Reef")}]

    reasoner.shown.clear()
    await answer_question(await request_for(team, "Kelp?", "#other"), STRATEGIES["graph-only"])
    assert [len(shown.facts) for shown in reasoner.shown] == [1, 2, 3, 3]
    assert [shown.final for shown in reasoner.shown] == [False, False, False, True]


async def test_the_first_tier_holds_the_path_between_two_named_entities(team):
    await team.say("Ana", "Kelp | uses | Reef ;; Reef | uses | Slate ;; Slate | uses | Tide")

    gathered = await gather(await request_for(team, "Kelp and Tide?"), STRATEGIES["tier-1"])

    assert len(gathered.facts) == 3


async def test_a_hub_that_is_only_passed_through_is_capped(team):
    users = " ;; ".join(f"app {n} | uses | Postgres" for n in range(60))
    await team.say("Ana", f"Ilan | owns | Postgres ;; Kelp | uses | Postgres ;; {users}")

    gathered = await gather(await request_for(team, "Kelp?"), STRATEGIES["graph-only"])

    assert len(gathered.facts) <= HUB_SLOTS + 1
    assert any(fact.slot.relation == "owner" for fact in gathered.facts[:2])


@pytest.mark.parametrize("question", ["what is due in April?", "what is blocked?", "Kellpwood?"])
async def test_a_date_a_value_or_a_misspelling_finds_an_entity(team, question):
    await team.say("Ana", "Kelpwood | due | 2026-04-10 ;; Kelpwood | status | blocked")
    await team.say("Ana", "Reef | location | Lima")

    gathered = await gather(await request_for(team, question), STRATEGIES["tier-1"])

    assert {team.view().entities.name(fact.slot.holder) for fact in gathered.facts} == {"Kelpwood"}


async def test_an_entity_leads_to_the_replies_in_its_threads(team):
    await team.say("Ana", "Kelp | status | blocked")
    await team.say("Cy", "the vendor went quiet", thread=team.last.id)
    reply = team.last
    for n in range(55):
        await intake.receive(team.workspace, await team.message("Di", f"Kelp? {n}", "#noise"))
    await team.settle()

    gathered = await gather(await request_for(team, "Kelp?"))

    assert reply.id in [message.id for message in gathered.messages[:6]]


async def test_a_superseded_message_never_outranks_what_replaced_it(team, reasoner):
    reasoner.script["Kelp is in design"] = "Kelp | status | design"
    reasoner.script["testing from today"] = "Kelp | status | testing"
    await team.say("Ana", "Kelp is in design")
    old = team.last.id
    await team.say("Ana", "testing from today", "#elsewhere")
    new = team.last.id

    reply = await team.ask("Bo", "Kelp is in design?")

    assert reply.data["evidence"] == [new, old]
    assert [message.id for message in reasoner.shown[-1].messages] == [new, old]
    assert reasoner.shown[-1].superseded == {old}


async def test_evidence_fits_the_token_budget(team, reasoner, services):
    services.settings = services.settings.model_copy(update={"evidence_tokens": 300})
    for n in range(20):
        await team.say("Ana", f"Kelp | uses | library number {n}")

    await team.ask("Bo", "Kelp | uses?")

    shown = reasoner.shown[-1]
    texts = [*(" ".join(triple) for triple in triples(shown)), *(m.text for m in shown.messages)]
    assert shown.facts
    assert shown.messages
    assert 250 < sum(map(row_tokens, texts)) <= 300


async def test_a_message_that_no_worker_has_read_is_evidence_unless_under_review(
    workspace, reasoner
):
    team = Team(workspace)
    await team.channel("#careful", kind=ChannelKind.PUBLIC, review=Review.ALL)
    await intake.receive(workspace, await team.message("Ana", "the gate code is 4410"))
    plain = team.last.id
    await intake.receive(workspace, await team.message("Ana", "the gate code is 9", "#careful"))

    reply = await answer_question(await request_for(team, "what is the gate code?"))

    assert reply.data["evidence"] == [plain]


async def test_a_held_claim_and_its_message_are_no_evidence(team, reasoner):
    await team.channel("#careful", kind=ChannelKind.PUBLIC, review=Review.ALL)
    await team.say("Ana", "Tova | owns | Kelp", "#careful")

    reply = await team.ask("Bo", "Kelp | owner?")

    assert (reply.data["known"], reply.data["evidence"]) == (False, [])


@pytest.mark.parametrize(
    "composition",
    [
        Composition(True, "Paris", ("Paris",)),
        Composition(True, "Paris", ("Paris",), facts=(7,), messages=(-1,)),
        Composition(True, "Paris", ("Paris",), facts=(0,)),
    ],
    ids=["no citation", "out of range", "not in the evidence"],
)
async def test_an_answer_from_outside_the_evidence_is_refused(team, reasoner, composition):
    await team.say("Ana", "Tova | owns | Kelp")
    reasoner.replies = [composition]

    reply = await team.ask("Bo", "where is Kelp?")

    assert (reply.data["known"], reply.data["cites"]) == (False, [])
    assert "Paris" not in reply.text


async def test_a_miscounted_citation_is_mended(team, reasoner):
    await team.say("Ana", "Kelp | location | Lima")
    told = team.last.id
    await team.say("Ana", "Tova | owns | Kelp")
    reasoner.replies = [Composition(True, "Lima", ("Lima",), facts=(0,))]

    reply = await team.ask("Bo", "who owns Kelp, and where?")

    assert reasoner.shown[0].facts[0].value.text == "Tova"
    assert reply.data["cites"][0] == told


async def test_the_local_reasoner_answers_when_the_model_is_down(team, reasoner, services):
    await team.say("Ana", "Tova | owns | Kelp")
    services.fallback = ScriptedReasoner()
    reasoner.replies = [TransientError("overloaded")]

    reply = await team.ask("Bo", "Kelp | owner?")

    assert reply.data["values"] == ["Tova"]
    assert "the local reasoner answered" in reply.text


async def test_a_reply_says_what_is_pending_unconfirmed_or_old(team):
    await team.say("Ana", "Tova | owns | Kelp ;; Kelp | due | 2026-03-12")
    await team.say("Cy", "Ilan | owns | Kelp")
    await team.say("Cy", "Kelp | due | 2026-04-01 | uncertain")

    owner = await team.ask("Bo", "Kelp | owner?")
    due = await team.ask("Bo", "Kelp | deadline?")
    team.now += 400 * DAY_S
    later = await team.ask("Bo", "Kelp | owner?")

    assert "Awaiting a decision: Ilan owns Kelp — Cy" in owner.text
    assert due.data["values"] == ["2026-03-12"]
    assert "Not confirmed: Kelp is due 1 Apr 2026" in due.text
    assert "out of date" not in owner.text
    assert "out of date" in later.text


async def test_a_conflict_that_only_a_wider_reader_sees_is_disputed(team):
    await team.channel("#north", ["Ana", "Bo"])
    await team.channel("#south", ["Cy", "Bo"])
    await team.say("Ana", "Tova | owns | Kelp", "#north")
    await team.say("Cy", "Ilan | owns | Kelp", "#south")

    assert "Disputed: Ilan owns Kelp" in (await team.ask("Bo", "Kelp | owner?", "@Bo")).text
    assert "Ilan" not in (await team.ask("Bo", "Kelp | owner?", "#north")).text


async def test_views_are_shown_with_their_split(team):
    await team.say("Ana", "Kelp | assessment | ready | for")
    await team.say("Cy", "Kelp | assessment | fine | for")
    await team.say("Di", "Kelp | assessment | shaky | against")

    reply = await team.ask("Bo", "Kelp | assessment?")

    assert "Views differ: 2 for, 1 against." in reply.text
    assert "shaky — Di" in reply.text


async def test_an_unknown_name_is_asked_about_and_the_reply_is_learned(team, reasoner):
    await team.say("Ana", "Tova | owns | Zephyrus")
    reasoner.replies = [Composition(False, unknown_name="Zephyr")]

    reply = await team.ask("Bo", "what is Zephyr?")
    await team.tell("Bo", "it | is a | search service")

    assert "I don't know anything about “Zephyr”. Did you mean Zephyrus?" in reply.text
    assert [button.command for button in reply.buttons] == ["what is Zephyrus?"]
    assert team.values("Zephyr", "is a") == ["search service"]


async def test_an_ambiguous_name_gets_buttons_that_ask_again(team, reasoner):
    await team.say("Ana", "Tova | owns | billing migration ;; Ilan | owns | backup migration")
    names = ("backup migration", "billing migration")
    reasoner.replies = [Composition(False, ambiguous_name="migration", candidates=(*names, "x"))]

    (post,) = await team.tell("Bo", "migration | owner?")
    await team.press("Bo", post, "2")

    assert tuple(button.label for button in post.reply.buttons) == names
    assert team.courier.posts[-1].reply.data["values"] == ["Tova"]


async def test_a_follow_up_leans_on_the_last_exchange_while_it_may_be_read(team, reasoner):
    await team.channel("#leads", ["Ana", "Bo"])
    await team.say("Ana", "Tova | owns | Kelp ;; Kelp | due | 2026-04-10", "#leads")
    await team.ask("Bo", "Kelp | owner?", "@Bo")

    await team.ask("Bo", "and its deadline?", "@Bo")
    earlier = reasoner.shown[-1].question.earlier
    assert (earlier.subjects, earlier.values) == (("Kelp",), ("Tova",))
    assert ("Kelp", "deadline", "2026-04-10") in triples(reasoner.shown[1])

    await team.ask("Bo", "Kelp | owner?", "@Bo")
    await team.channel("#leads", ["Ana"])
    await team.ask("Bo", "and its deadline?", "@Bo")
    earlier = reasoner.shown[-1].question.earlier
    assert (earlier.subjects, earlier.values) == ((), ())


async def test_it_means_what_the_channel_was_just_talking_about(team, reasoner):
    await team.say("Ana", "Tova | owns | Reef")
    await team.say("Ana", "Kelp | status | blocked")

    await team.ask("Bo", "who owns it?")

    assert reasoner.shown[0].question.earlier.subjects == ("Kelp",)


async def test_why_shows_the_path_and_the_words_until_they_are_deleted(team):
    assert "Ask me something first" in (await team.ask("Bo", "why")).text
    await team.say("Ana", "Tova | owns | Kelp")
    told = team.last
    await team.ask("Bo", "Kelp | owner?")

    shown = await team.ask("Bo", "how do you know?")
    await team.delete(told)
    after = await team.ask("Bo", "why")

    assert "1. Tova owns Kelp — Ana" in shown.text
    assert "“Tova | owns | Kelp” — Ana" in shown.text
    assert after.text == "Some of what it rested on is no longer available here."


async def test_private_words_change_nothing_in_a_public_reply(team, reasoner):
    await team.say("Ana", "Kelp | status | paused")
    public = team.last.id
    before = await team.ask("Bo", "Kelp | status?")
    await team.tell("Ana", "Kelp | status | paused ;; Kelp | cause | vendor quit", "@Ana")
    await team.tell("Ana", "Kelp | status | cancelled ;; Tova | owns | Kelpie", "@Ana")

    after = await team.ask("Cy", "Kelp | status?")
    reasoner.replies = [Composition(False, unknown_name="Kelpy")]
    near = await team.ask("Cy", "what is Kelpy?")

    assert after == before
    assert after.data["cites"] == after.data["evidence"] == [public]
    assert "Kelpie" not in near.text


async def test_asking_again_and_again_teaches_nothing(team):
    await team.say("Ana", "Tova | owns | Kelp")
    first = await team.ask("Bo", "Kelp | owner?")
    facts = team.facts("Kelp", "owner")

    replies = [await team.ask("Bo", "Kelp | owner?") for _ in range(20)]
    await team.tell("Bo", "thanks!")

    assert replies == [first] * 20
    assert team.facts("Kelp", "owner") == facts


async def test_punctuation_in_a_question_breaks_nothing(team):
    await team.say("Ana", "`sync_job` is failing")
    told = team.last.id

    assert (await team.ask("Bo", "what about `sync_job`?")).data["evidence"] == [told]
    for question in ("is it?", "_?", "C++ (v2)?", "\\ ' \" * ?", "why " * 9000 + "?"):
        assert (await team.ask("Bo", question)).kind == "answer"


async def test_strategies_turn_sources_off(team, reasoner):
    await team.say("Ana", "Tova | owns | Kelp")
    request = await request_for(team, "Kelp | owner?")

    shown = {}
    for name, strategy in STRATEGIES.items():
        await answer_question(replace(request, changes=Changes()), strategy)
        shown[name] = len(reasoner.shown[-1].facts), len(reasoner.shown[-1].messages)

    assert STRATEGIES["hybrid"] == HYBRID
    assert shown == {
        "no-memory": (0, 0),
        "vector-only": (0, 1),
        "graph-only": (1, 0),
        "tier-1": (1, 0),
        "hybrid": (1, 1),
    }


async def test_a_guess_may_be_answered_with_perhaps(team, reasoner):
    await team.say("Ana", "Kelp | uses | Redis | uncertain")
    guess = Composition(True, "Perhaps: Kelp uses Redis.", ("perhaps",), facts=(0,))
    reasoner.replies = [guess]

    reply = await team.ask("Bo", "does Kelp use Redis?")

    assert reply.data["values"] == ["perhaps"]
    assert "This is uncertain" in reply.text


@pytest.mark.parametrize(
    ("said", "value", "known"),
    [("Kelp runs in Chrome", "Rome", False), ("Kelpの場所はAPI会議室です", "会議室", True)],
)
async def test_a_value_must_start_a_word_in_scripts_that_have_spaces(
    team, reasoner, said, value, known
):
    await team.say("Ana", said)
    reasoner.replies = [Composition(True, value, (value,), messages=(0,))]

    assert (await team.ask("Bo", "where is Kelp?")).data["known"] is known


async def test_a_button_replaces_the_name_and_not_a_word_that_holds_it(team, reasoner):
    await team.say("Cy", "Ana Silva | owns | Kelp ;; Ana Berg | owns | Reef")
    names = ("Ana Berg", "Ana Silva")
    reasoner.replies = [Composition(False, ambiguous_name="Ana", candidates=names)]

    reply = await team.ask("Bo", "who manages Ana?")

    assert [button.command for button in reply.buttons] == [f"who manages {n}?" for n in names]


async def test_a_long_message_is_quoted_from_the_start_of_the_sentence_that_answers(team, reasoner):
    chatter = "What is the point of all of the talk? " * 8
    await team.say("Ana", f"{chatter}We can spend $1.5k on catering.")
    reasoner.replies = [Composition(True, "$1,500.", ("1500",), messages=(0,))]

    reply = await team.ask("Bo", "what is the most for catering?")

    assert "“…We can spend $1.5k on catering.”" in reply.text


async def test_a_value_that_no_longer_holds_is_always_marked(team, reasoner):
    await team.say("Ana", "Kelp | status | paused")
    await team.say("Ana", "Kelp | status | live")
    reasoner.replies = [Composition(True, "Kelp is paused.", ("paused",), facts=(1,))]

    reply = await team.ask("Bo", "what was Kelp's first status?")
    why = await team.ask("Bo", "why")

    assert reply.text == "Kelp is paused.\n— Ana, 2 Mar 2026 (until 2 Mar 2026)"
    assert "1. Kelp is paused — Ana, 2 Mar 2026 (until 2 Mar 2026)" in why.text


async def test_why_counts_what_it_leaves_out(team):
    await team.say("Ana", " ;; ".join(f"Kelp | uses | library {n}" for n in range(23)))
    await team.ask("Bo", "Kelp | uses?")

    assert "…and 3 more." in (await team.ask("Bo", "why")).text


async def test_in_a_thread_it_means_the_threads_subject_and_not_a_question_asked_elsewhere(
    team, reasoner
):
    await team.say("Ana", "Kelp | status | blocked")
    thread = team.last.id
    await team.say("Ana", "Tova | owns | Reef ;; Ilan | owns | Slate")
    await team.ask("Bo", "Reef | owner?")

    await team.ask("Bo", "who owns it?", thread=thread)
    assert reasoner.shown[-1].question.earlier.subjects == ("Kelp",)

    await team.ask("Bo", "Slate | owner?", thread=thread)
    await team.ask("Bo", "is it late?", thread=thread)
    assert reasoner.shown[-1].question.earlier.subjects == ("Slate",)


async def test_a_question_may_be_asked_again_of_one_name_after_another(team, reasoner):
    await team.say("Ana", "Tova | owns | Kelp ;; Ilan | owns | Reef ;; Nils | owns | Slate")
    await team.ask("Bo", "who owns Kelp?")

    earlier = []
    for question in ("and Reef?", "what about Slate?", "and its deadline?", "and Kelp?"):
        await team.ask("Bo", question)
        earlier.append(reasoner.shown[-1].question.earlier.question)

    assert earlier == ["who owns Kelp?", "who owns Reef?", "who owns Slate?", "and its deadline?"]
