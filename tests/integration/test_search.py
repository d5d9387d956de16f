"""Search against the real store, with no workers: each test decides when indexing happens."""

import asyncio
import random
from dataclasses import replace

import numpy as np
import pytest

from core.conversation import intake
from core.model.errors import SetupError, StoreError
from core.model.records import ChannelKind, Review
from core.runtime.settings import Settings
from core.search import embedding, indexing, retrieval
from core.search.indexing import catch_up, check_index, drop_index, index_batch, reindex
from core.search.retrieval import search_messages
from core.services import open_services
from core.store import vectors
from core.store.maintenance import compact
from core.store.messages import Lane
from core.store.search_index import DROPPING
from core.store.words import POSTING
from infra.store.embedded import store_for
from tests.fakes.embedder import WordEmbedder
from tests.fakes.reasoner import epoch
from tests.team import Team

DAY_S = 86_400
WORDS = ["budget", "launch", "vendor", "audit", "roadmap", "invoice", "server", "hiring", "demo"]


class FlatEmbedder:
    """All texts mean the same to it, which leaves the words to decide."""

    model_name = "test-flat"

    def encode(self, texts, *, queries=False):
        return np.full((len(texts), 4), 0.5, dtype=np.float32)


class Chat(Team):
    async def post(self, name, text, where="#general", **fields):
        message = await self.message(name, text, where, **{"addressed": False, **fields})
        await intake.receive(self.workspace, message)
        return message

    async def apart(self, name, text, where="#general", **fields):
        """A message with no neighbours."""
        self.now += DAY_S
        return await self.post(name, text, where, **fields)

    async def filler(self, count, where="#general", seed=0):
        chance = random.Random(seed)
        for _ in range(count):
            await self.post("Zed", " ".join(chance.choices(WORDS, k=5)), where)

    async def hits(self, question, where="#general", **options):
        audience = self.workspace.directory.of_channel(f"test:{where}")
        return await search_messages(self.workspace, audience, question, now=self.now, **options)

    async def find(self, question, where="#general", **options):
        await catch_up(self.workspace)
        return [hit.message for hit in await self.hits(question, where, **options)]

    async def change(self, message, text):
        await intake.edit(self.workspace, replace(message, text=text, edited_at=self.now))


@pytest.fixture
def chat(workspace):
    return Chat(workspace)


async def stored_index(workspace):
    """Every key of the search index, with its contents in a form that can be compared."""
    redis, contents = workspace.connections.redis, {}
    async for key in redis.scan_iter("*:search:*"):
        match await redis.type(key):
            case b"string":
                value, size = await redis.get(key), POSTING.itemsize
                value = sorted(value[at : at + size] for at in range(0, len(value), size))
            case b"hash":
                value = await redis.hgetall(key)
            case b"zset":
                value = await redis.zrange(key, 0, -1)
            case _:
                value = sorted(await redis.execute_command("VRANDMEMBER", key, 10_000))
        contents[key] = value
    return contents


async def test_an_empty_workspace_or_question_finds_nothing(chat):
    await chat.channel("#general", kind=ChannelKind.PUBLIC)
    assert await chat.find("anything?") == []
    await chat.post("Ana", "The kiln is fixed")
    assert await chat.find("  ") == []


async def test_words_find_a_message_when_vectors_say_nothing(chat, services):
    services.embedder = FlatEmbedder()
    await chat.filler(30)
    wanted = await chat.apart("Ana", "We replaced the kilns")
    await chat.filler(30)
    assert (await chat.find("who was replacing a kiln?"))[0] == wanted


async def test_vectors_find_a_message_that_shares_no_indexed_word(chat):
    await chat.filler(20)
    wanted = await chat.apart("Ana", "to be or not to be")
    assert (await chat.find("to be or not to be"))[0] == wanted


@pytest.mark.parametrize(
    ("text", "question"),
    [
        ("来週の会議は大阪で開きます", "会議はどこ？"),
        ("项目预算已经批准了", "预算是多少"),
        ("Бюджеты утверждены вчера", "что с бюджетом?"),
        ("La réunion est à Orléans", "réunion orleans"),
        ("ประชุมพรุ่งนี้ที่กรุงเทพ", "ประชุมที่ไหน"),
        ("회의는 부산에서 합니다", "부산 회의"),
    ],
)
@pytest.mark.parametrize("indexed", [True, False])
async def test_any_script_is_found_by_its_words(chat, services, text, question, indexed):
    services.embedder = FlatEmbedder()
    wanted = await chat.post("Ana", text)
    chat.now += DAY_S
    await chat.filler(3 if indexed else 45)
    if indexed:
        await catch_up(chat.workspace)
    assert (await chat.hits(question))[0].message == wanted


@pytest.mark.parametrize(
    "question",
    [
        "'}) DELETE n //",
        "* \\ `a-b` _",
        "\x00\ud800",
        "🎉",
        "x " * 9000,
        "on 0001-01-01 or since 9999-12-31",
    ],
    ids=range(6),
)
async def test_odd_questions_are_only_text(chat, question):
    indexed = await chat.post("Ana", "🎉")
    await catch_up(chat.workspace)
    waiting = await chat.post("Ana", "The kiln is fixed")
    hits = await chat.hits(f"kiln {question}")
    assert [hit.message for hit in hits] == [waiting, indexed]


async def test_the_named_speaker_comes_first(chat):
    await chat.filler(20)
    by_ana = await chat.apart("Ana Reyes", "I am flying to Lisbon")
    by_will = await chat.apart("Will", "I am flying to Oslo")
    assert (await chat.find("where is ana flying?"))[0] == by_ana
    assert (await chat.find("Where is Will flying?"))[0] == by_will
    assert (await chat.find("Will Ana Reyes be flying?"))[0] == by_ana


async def test_what_is_said_about_someone_beats_their_own_small_talk(chat):
    await chat.filler(20)
    await chat.post("Dana", "coffee machine works again")
    wanted = await chat.post("Ben", "Priya is the new manager for Dana")
    await chat.post("Dana", "lunch soon")
    assert (await chat.find("Who is Dana's manager?"))[0] == wanted


async def test_a_date_in_the_question_picks_that_time(chat):
    said = {}
    for month in ("01", "03", "05"):
        chat.now = epoch(f"2026-{month}-12T10:00")
        said[month] = await chat.post("Ana", "We reviewed the roadmap")
    assert (await chat.find("what was reviewed in March?"))[0] == said["03"]
    assert (await chat.find("what was reviewed before February?"))[0] == said["01"]
    assert (await chat.find("what was reviewed?"))[0] == said["05"]


async def test_a_day_alone_finds_its_messages_among_many(chat):
    wanted = await chat.post("Ana", "Ceiling leaks")
    chat.now += 30 * DAY_S
    await intake.receive_history(
        chat.workspace,
        [await chat.message("Zed", f"what happened on run x{n}") for n in range(200)],
    )
    assert wanted in await chat.find("anything from 2 March 2026?", limit=5)


async def test_a_reply_is_found_by_the_question_before_it(chat):
    await chat.filler(20)
    asked = await chat.apart("Ana", "Which caterer did we pick for the gala?")
    answer = await chat.post("Ben", "Saffron House, signed already")
    assert set_of((await chat.find("gala caterer"))[:2]) == set_of([asked, answer])


@pytest.mark.parametrize("link", ["thread", "reply_to"])
async def test_a_late_reply_is_found_by_the_message_it_answers(chat, link):
    asked = await chat.post("Ana", "Which caterer did we pick for the gala?")
    chat.now += DAY_S
    await chat.filler(20)
    answer = await chat.apart("Ben", "Saffron House, signed already", **{link: asked.id})
    assert set_of((await chat.find("gala caterer"))[:2]) == set_of([asked, answer])


async def test_the_end_of_a_very_long_message_is_found_and_quoted(chat):
    await chat.filler(5)
    text = "Minutes of the meeting follow here. " * 1000 + "The gate code is in the blue folder."
    wanted = await chat.apart("Ana", text)
    await catch_up(chat.workspace)
    hits = await chat.hits("where is the gate code?")
    assert hits[0].excerpt.endswith("blue folder.") and len(hits[0].excerpt) <= 600
    assert [hit.message for hit in hits].index(wanted) == 0
    assert [hit.message for hit in hits].count(wanted) == 1


async def test_a_message_whose_claim_is_held_for_review_is_not_found(team):
    chat = Chat(team.workspace)
    await team.channel("#care", kind=ChannelKind.PUBLIC, review=Review.ALL)
    await team.say("Ana", "Dario manages the delayed billing migration.", "#care")
    await team.say("Ana", "billing is slow today", "#care")
    assert await chat.find("Who manages the billing migration?", "#care") == [team.last]


async def test_questions_to_the_bot_are_not_evidence(chat):
    await chat.post("Ana", "where is the kiln?", addressed=True)
    assert await chat.find("where is the kiln?") == []


async def test_a_message_is_found_before_it_is_indexed(chat):
    await chat.filler(20)
    await catch_up(chat.workspace)
    wanted = await chat.post("Ana", "The kiln is fixed")
    assert (await chat.hits("is the kiln fixed?"))[0].message == wanted


async def test_an_old_message_is_found_in_an_import_that_is_still_waiting(chat):
    texts = ["The deliveries go to dock nine", *["routine note"] * 200]
    await intake.receive_history(chat.workspace, [await chat.message("Ana", t) for t in texts])
    assert (await chat.hits("where does a delivery go?"))[0].message.text == texts[0]


@pytest.mark.parametrize("indexed", [True, False])
async def test_an_edit_is_found_by_its_new_words_alone(chat, indexed):
    other = await chat.apart("Ben", "The kiln needs a long list of new parts")
    edited = await chat.apart("Ana", "kiln broken")
    await catch_up(chat.workspace)
    await chat.change(edited, "wheel wobbles")
    if indexed:
        await catch_up(chat.workspace)
    assert (await chat.hits("kiln broken"))[0].message == other
    assert (await chat.hits("wheel"))[0].message.text == "wheel wobbles"


async def test_a_deleted_message_is_gone_before_the_index_knows(chat):
    message = await chat.post("Ana", "The kiln is fixed")
    await catch_up(chat.workspace)
    await intake.delete(chat.workspace, message.id, message.channel)
    assert await chat.hits("kiln") == []


async def test_deleting_leaves_the_index_as_if_nothing_was_said(chat, services):
    await chat.filler(5)
    await chat.channel("#hr", ["Ana"])
    await catch_up(chat.workspace)
    before = await stored_index(chat.workspace)
    first = await chat.apart("Quentin", "The xylophone budget. " * 100)
    second = await chat.post("Ana", "zeppelin launch", "#hr", reply_to=first.id)
    await catch_up(chat.workspace)
    await chat.change(first, "marzipan budget")
    await catch_up(chat.workspace)
    assert b"marzipan" in b" ".join(await stored_index(chat.workspace))

    for message in (first, second):
        await intake.delete(chat.workspace, message.id, message.channel)
    services.embedder = WordEmbedder("another-model")
    assert await indexing.purge_deleted(chat.workspace) == 2
    assert await stored_index(chat.workspace) == before


async def test_no_trace_of_a_deleted_message_stays_in_the_data_folder(tmp_path, embedder, reasoner):
    def folder_holds(word):
        files = (path for path in (tmp_path / "home").rglob("*") if path.is_file())
        return any(word in path.read_bytes() for path in files)

    with store_for(Settings()) as settings:
        async with open_services(settings, embedder=embedder, reasoner=reasoner) as services:
            chat = Chat(await services.workspace())
            await chat.post("Ana", "The budget stays")
            # Only the index has these words in lower case.
            message = await chat.post("Quentin", "The XYLOPHONE budget")
            await catch_up(chat.workspace)
            assert folder_holds(b"xylophon") and folder_holds(b"@quentin")
            await intake.delete(chat.workspace, message.id, message.channel)
            await indexing.purge_deleted(chat.workspace)
            await compact(services.connections)
            assert folder_holds(b"budget")
            assert not folder_holds(b"xylophon") and not folder_holds(b"@quentin")


async def test_a_message_deleted_while_it_is_embedded_is_not_put_back(chat, services, monkeypatch):
    message = await chat.post("Ana", "xylophone")
    loop, encode = asyncio.get_running_loop(), services.embedder.encode

    async def erase():
        await intake.delete(chat.workspace, message.id, message.channel)
        await indexing.purge_deleted(chat.workspace)

    def slow(texts):
        asyncio.run_coroutine_threadsafe(erase(), loop).result()
        return encode(texts)

    monkeypatch.setattr(services.embedder, "encode", slow)
    await index_batch(chat.workspace, Lane.LIVE)
    assert await stored_index(chat.workspace) == {}


async def test_a_crash_between_the_stores_is_mended_by_the_next_batch(chat, monkeypatch):
    await chat.filler(10)

    async def crash(tasks):
        raise StoreError("gone")

    with monkeypatch.context() as patch, pytest.raises(StoreError):
        patch.setattr(chat.workspace.messages, "mark_indexed", crash)
        await index_batch(chat.workspace, Lane.LIVE)
    once = await stored_index(chat.workspace)
    assert once and len(await chat.hits("budget")) == 10
    assert await catch_up(chat.workspace) == 10
    assert await stored_index(chat.workspace) == once


async def test_both_lanes_can_index_at_once(chat):
    await chat.filler(40)
    await intake.receive_history(chat.workspace, [await chat.message("Ana", w) for w in WORDS * 8])
    await asyncio.gather(*(catch_up(chat.workspace, [lane]) for lane in Lane))
    together = await stored_index(chat.workspace)
    assert await reindex(chat.workspace) == 40 + 8 * len(WORDS)
    await catch_up(chat.workspace)
    assert await stored_index(chat.workspace) == together


@pytest.mark.parametrize("secret", ["private", "direct", "turned private", "not indexed"])
async def test_results_are_the_same_whatever_was_said_outside_the_audience(services, secret):
    async def results(name, with_secrets):
        chat = Chat(await services.workspace(name))
        await chat.filler(15)
        await chat.filler(10, "#random", seed=1)
        await chat.post("Ana", "Dana says the budget is 120k")
        await catch_up(chat.workspace)
        if with_secrets:
            now, where = chat.now, "@Dana" if secret == "direct" else "#board"
            if secret in ("private", "not indexed"):
                await chat.channel(where, ["Dana"])
            chat.now -= 600
            # More than a search takes from the vectors, and closer to the question.
            secrets = [await chat.message("Dana", "What is the budget?", where) for _ in range(160)]
            await intake.receive_history(chat.workspace, secrets)
            if secret != "not indexed":
                await catch_up(chat.workspace)
            if secret == "turned private":
                await chat.channel(where, ["Dana"])
            chat.now = now
            assert (await chat.hits("What is the budget?", where))[0].message.author_name == "Dana"
        return [await chat.hits(q) for q in ("What is the budget?", "Dana's launch today")]

    alone = await results("alone", with_secrets=False)
    assert all(alone) and await results("watched", with_secrets=True) == alone


async def test_a_guest_searches_their_public_channel_and_no_other(chat):
    await chat.person("Gus", outsider=True)
    await chat.channel("#vendors", ["Gus"], ChannelKind.PUBLIC)
    await chat.filler(20)
    theirs = await chat.post("Ana", "Parking is at the back", "#vendors")
    assert await chat.find("budget", "#vendors") == [theirs]


async def test_a_channel_that_turns_public_is_found_at_once(chat):
    await chat.channel("#board", ["Ana"])
    await chat.filler(3)
    message = await chat.post("Ana", "to be or not to be", "#board")
    assert message not in await chat.find("to be or not to be")
    await chat.channel("#board", kind=ChannelKind.PUBLIC)
    assert (await chat.find("to be or not to be"))[0] == message


async def test_a_large_set_is_searched_through_its_graph(chat, monkeypatch):
    monkeypatch.setattr(vectors, "_EXACT_UP_TO", 0)
    await chat.filler(20)
    wanted = await chat.apart("Ana", "to be or not to be")
    assert (await chat.find("to be or not to be", vector_only=True))[0] == wanted


async def test_another_model_is_refused_until_a_reindex(chat, services):
    message = await chat.post("Ana", "The kiln is fixed")
    await catch_up(chat.workspace)
    services.embedder = WordEmbedder("another-model")
    await chat.post("Ben", "good")
    for attempt in (chat.hits("kiln"), index_batch(chat.workspace, Lane.LIVE)):
        with pytest.raises(SetupError, match=r"test-words.*another-model.*cairn reindex"):
            await attempt
    assert (await check_index(chat.workspace)).outcome == "failed"

    assert await reindex(chat.workspace) == 2
    assert (await chat.hits("kiln"))[0].message == message
    assert (await chat.find("kiln"))[0] == message
    assert (await check_index(chat.workspace)).outcome == "ok"


async def test_a_model_that_changed_its_size_is_refused(chat, services, monkeypatch):
    await chat.post("Ana", "The kiln is fixed")
    await catch_up(chat.workspace)
    monkeypatch.setattr(services.embedder, "encode", lambda texts, **_: np.ones((len(texts), 4)))
    with pytest.raises(SetupError, match="cairn reindex"):
        await chat.hits("kiln")


async def test_a_reindex_that_was_cut_short_is_finished_by_the_next_batch(chat):
    await chat.filler(5)
    await catch_up(chat.workspace)
    whole, index = await stored_index(chat.workspace), indexing.index_of(chat.workspace)
    await chat.workspace.messages.mark_unindexed(Lane.IMPORT)
    await index.begin(DROPPING)
    await chat.workspace.connections.redis.delete(
        next(key for key in whole if key.endswith(b":entries"))
    )
    assert len(await chat.hits("budget")) == 5
    await catch_up(chat.workspace)
    assert await stored_index(chat.workspace) == whole


async def test_dropping_an_index_spares_other_workspaces(chat, services):
    other = Chat(await services.workspace(f"{chat.workspace.name}:search"))
    await other.filler(3)
    await catch_up(other.workspace)
    theirs = await stored_index(other.workspace)
    await chat.filler(3)
    await catch_up(chat.workspace)
    await drop_index(chat.workspace)
    assert await stored_index(chat.workspace) == theirs
    assert "0 of 3" in (await check_index(chat.workspace)).detail


async def test_the_rerank_setting_reorders_the_best_hits(chat, services, monkeypatch):
    class Contrary:
        def score(self, question, texts):
            return np.array([50.0 * ("wheel" in text) for text in texts])

    kiln = await chat.apart("Ana", "The kiln is fixed")
    wheel = await chat.apart("Ana", "The wheel wobbles")
    assert await chat.find("kiln") == [kiln, wheel]
    monkeypatch.setattr(retrieval, "cross_encoder", lambda name: Contrary())
    services.settings = services.settings.model_copy(update={"rerank_model": "contrary"})
    assert await chat.find("kiln", limit=1) == [wheel]


@pytest.mark.models
async def test_the_real_model_finds_a_paraphrase(chat, services):
    services.embedder = embedding.SentenceEmbedder(services.settings.embedding_model)
    texts = ["My puppy ate a sock, so I am at the vet", "Invoices go out monthly", "Roof fixed"]
    wanted, *_ = [await chat.apart("Ana", text) for text in texts]
    assert (await chat.find("whose dog is ill?"))[0] == wanted


@pytest.mark.models
def test_a_model_that_cannot_be_loaded_names_its_setting(tmp_path):
    with pytest.raises(SetupError, match="CAIRN_EMBEDDING_MODEL"):
        embedding.SentenceEmbedder(str(tmp_path / "no" / "model")).encode(["text"])


def set_of(messages):
    return {message.id for message in messages}
