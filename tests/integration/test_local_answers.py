"""Every kind of question, put to the local reasoner in plain English.

The story's facts are scripted, so that these tests don't depend on how well it is read.
"""

import pytest

from core.model.clock import HOUR_S
from core.reasoners.local.reasoner import LocalReasoner
from core.runtime.settings import Settings
from core.search.embedding import SentenceEmbedder
from tests.fakes.reasoner import ScriptedReasoner, epoch

pytestmark = pytest.mark.models

STORY = {
    "2026-03-02T09:00": [
        ("Ana", "Tova owns Kelp.", "Tova:person | owns | Kelp"),
        ("Ana", "Kelp depends on Reef.", "Kelp | depends on | Reef"),
        ("Ana", "Ilan manages Reef.", "Ilan:person | manages | Reef"),
        ("Ana", "Kelp is due 27 March.", "Kelp | due | 2026-03-27"),
        ("Ana", "Reef is due 5 May.", "Reef | due | 2026-05-05"),
        ("Ana", "Kelp is in design.", "Kelp | status | in design"),
        ("Ana", "Kelp's budget is 40k.", "Kelp | budget | 40000"),
        ("Ana", "Kelp uses Postgres and Redis.", "Kelp | uses | Postgres ;; Kelp | uses | Redis"),
        ("Ana", "Kelp doesn't use Kafka.", "Kelp | uses | Kafka | negated"),
        ("Ana", "Marta owns the billing migration.", "Marta:person | owns | billing migration"),
        ("Ana", "Dario owns the backup migration.", "Dario:person | owns | backup migration"),
        ("Ana", "Slate is a search service.", "Slate | is a | search service"),
        ("Cy", "I think Reef is solid.", "Reef | assessment | solid | for"),
        ("Di", "I think Reef is fragile.", "Reef | assessment | fragile | against"),
    ],
    "2026-03-10T09:00": [
        ("Cy", "Kelp slipped to 10 April because the vendor quit.", "Kelp | due | 2026-04-10"),
        ("Cy", "Kelp's budget is now 55k.", "Kelp | budget | 55000"),
    ],
    "2026-03-16T09:00": [
        ("Di", "Kelp moved to 24 April.", "Kelp | due | 2026-04-24"),
        ("Di", "Kelp is blocked.", "Kelp | status | blocked"),
        ("Di", "Noor took over Kelp.", "Noor:person | owns | Kelp | change"),
    ],
    "2026-03-18T09:00": [
        ("Ana", "The import finished last night, it took 7 minutes of cpu time.", ""),
        ("Cy", "For the offsite we picked the lake cabin, since it sleeps twelve.", ""),
    ],
    "2026-03-19T09:00": [
        ("Di", "I look after the blue van, come to me for keys", "Di:person | owns | blue van"),
        ("Ana", "also taking Marine Ecology, thats in room C11", ""),
        ("Cy", "Tallis Press is printing the moth atlas", "Tallis Press | prints | moth atlas"),
    ],
}

# None stands for "I don't know".
QUESTIONS = {
    "who owns Kelp?": ["Noor"],
    "whens kelp due?": ["2026-04-24"],
    "who manages the thing Kelp depends on?": ["Ilan"],
    "what depends on Reef?": ["Kelp"],
    "what does Reef depend on?": None,
    "which team is Kelp's owner on?": None,
    "who runs the project that's due in May?": ["Ilan"],
    "which project is blocked?": ["Kelp"],
    "what does Kelp use?": ["Postgres", "Redis"],
    "how many things does Kelp use?": ["2"],
    "does Kelp use Redis?": ["yes"],
    "does Kelp use Kafka?": ["no"],
    "does Kelp use Oracle?": None,
    "does Tova own Kelp?": ["no"],
    "is Kelp blocked?": ["yes"],
    "is Kelp done?": ["no"],
    "is Reef due on 6 May?": ["no"],
    "is Kelp's budget over $50k?": ["yes"],
    "is Kelp's budget more than 55k?": ["no"],
    "is Kelp's budget at least 55k?": ["yes"],
    "is Kelp due before May?": ["yes"],
    "is Kelp due by 24 April?": ["yes"],
    "is Kelp due after 24 April?": ["no"],
    "what is due before May?": ["Kelp"],
    "what is due after 1 April?": ["Kelp", "Reef"],
    "who owns Reef's database?": None,
    "who looks after the blue van?": ["Di"],
    "who looks after the white van?": None,
    "when's the marine ecology exam?": None,
    "who's the author of the moth atlas?": None,
    "do we have a sponsor for Reef, who is it?": None,
    "does Ilan or Noor own Kelp?": ["Noor"],
    "what was Kelp's deadline as of 12 March?": ["2026-04-10"],
    "who owned Kelp on March 5?": ["Tova"],
    "who owned Kelp before Noor?": ["Tova"],
    "who used to own Kelp?": ["Tova"],
    "what was the original deadline for Kelp?": ["2026-03-27"],
    "what was the status of Kelp before the budget changed?": ["in design"],
    "what was Kelp's budget when Noor took over?": ["55000"],
    "how has Kelp's deadline moved?": ["2026-03-27", "2026-04-10", "2026-04-24"],
    "who moved Kelp's deadline?": ["Cy", "Di"],
    "when did Kelp's budget change?": ["2026-03-10"],
    "how many times has Kelp slipped?": ["2"],
    "why did Kelp slip?": ["vendor quit"],
    "what do people think of Reef?": ["fragile", "solid"],
    "what does Di think of Reef?": ["fragile"],
    "what does Ana think of Reef?": None,
    "who thinks Reef is solid?": ["Cy"],
    "who said Kelp is blocked?": ["Di"],
    "who owns Kelp and when is it due?": ["2026-04-24", "Noor"],
    "what is Slate?": ["search service"],
    "who owns Slate?": None,
    "what is Reef's budget?": None,
    "what is the capital of France?": None,
    "how much cpu time did the import take?": ["7 minutes"],
    "what did we pick for the offsite?": ["lake cabin"],
}

CHAT = [
    ("Ana", "who prints our posters these days?"),
    ("Dev", "Oakum Press, they need a week"),
    ("Ana", "the lift smells of toast"),
    ("Ana", "summer party: boat trip or picnic?"),
    ("Tomos", "the boat only takes 20 and there are 34 of us"),
    ("Dev", "tasting is at 3pm"),
    ("Dev", "no wait, 4pm"),
]

CONVERSATIONS = [
    {
        "who owns Kelp?": ["Noor"],
        "and its deadline?": ["2026-04-24"],
        "what about Reef?": ["2026-05-05"],
        "who manages it?": ["Ilan"],
    },
    {
        "when is Kelp due?": ["2026-04-24"],
        "why did it slip?": ["vendor quit"],
        "what was the status before the budget changed?": ["in design"],
        "how has the deadline moved, and who moved it?": [
            *("2026-03-27", "2026-04-10", "2026-04-24", "Cy", "Di")
        ],
    },
    {"what is Reef's deadline?": ["2026-05-05"], "what?": None},
    {"who manages Reef?": ["Ilan"], "what else does he manage?": ["Reef"]},
    {
        "who owns the billing migration?": ["Marta"],
        "and Kelp?": ["Noor"],
        "and the backup migration?": ["Dario"],
    },
]


@pytest.fixture(scope="module")
def local():
    return LocalReasoner(SentenceEmbedder(Settings.model_fields["embedding_model"].default))


@pytest.fixture
def reasoner(local):
    scripted = ScriptedReasoner()
    scripted.script = {text: facts for day in STORY.values() for _, text, facts in day}
    scripted.compose = local.compose
    scripted.script |= {text: "" for _, text in CHAT}
    return scripted


@pytest.fixture
async def told(team):
    for start, day in STORY.items():
        team.now = epoch(start)
        for speaker, text, _ in day:
            await team.say(speaker, text)
    return team


def differences(got, wanted):
    return "\n".join(f"{text} gave {got[text]}" for text in wanted if got[text] != wanted[text])


async def answer(team, asker, question):
    reply = await team.ask(asker, question)
    assert "known" in reply.data, f"A tool took: {question}"
    return sorted(reply.data["values"]) if reply.data["known"] else None


async def test_each_kind_of_question_is_answered(told):
    told.now = epoch("2026-03-20T09:00")

    # Each has its own asker, so that none follows on from another.
    answers = {q: await answer(told, f"Asker{n}", q) for n, q in enumerate(QUESTIONS)}

    assert not differences(answers, QUESTIONS)


async def test_messages_answer_what_never_became_a_fact(team):
    for speaker, text in CHAT:
        await team.say(speaker, text)

    async def ask(question):
        team.now += 2 * HOUR_S
        return await team.ask("Eve", question)

    value, reason = await ask("which firm prints our posters?"), await ask("why not the boat trip?")
    corrected, unknown = await ask("what time is the tasting?"), await ask("who fixes the van?")

    assert value.data["values"] == ["Oakum Press"]
    assert [line.split("“")[1][:12] for line in value.text.splitlines()[1:]] == [
        *("who prints o", "Oakum Press,")
    ]
    assert reason.data["known"]
    assert f"Tomos said on 2 Mar 2026: “{CHAT[4][1]}”" in reason.text
    assert "4pm" in corrected.text
    assert "3pm" not in corrected.data["values"]
    assert unknown.text == "I don't know. I found nothing about that."


async def test_follow_ups_ambiguous_names_and_unknown_names(told):
    told.now = epoch("2026-03-20T09:00")
    for n, conversation in enumerate(CONVERSATIONS):
        answers = {question: await answer(told, f"Asker{n}", question) for question in conversation}
        assert not differences(answers, conversation)

    (post,) = await told.tell("Bo", "who owns the migration?")
    assert post.text == "Which do you mean: backup migration or billing migration?"
    await told.press("Bo", post, "2")
    assert told.courier.posts[-1].text == "Marta owns billing migration.\n— Ana, 2 Mar 2026"

    unknown = await told.ask("Eve", "who owns the payroll migration?")
    assert unknown.text.startswith("I don't know anything about “payroll migration”. Did you mean")

    assert "anything about" not in (await told.ask("Gus", "who paid 73k?")).text

    for odd in ("is it or?", "_ ?", "C++ (v2)?", "who?", "or?", "why " * 300 + "?", "Маяк?"):
        assert (await told.ask("Flo", odd)).kind == "answer"
