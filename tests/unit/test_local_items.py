"""The local extractor's reading of items, with its real weights and no store."""

from datetime import datetime

import pytest

from core.model.items import ItemKind, ItemReading
from core.model.records import Message, Statement
from core.reasoners.interface import ExtractionRequest, KnownFact
from core.reasoners.local.extraction import LocalExtractor
from core.reasoners.local.extraction.board import Board

pytestmark = pytest.mark.models

MONDAY = datetime.fromisoformat("2026-03-02T09:00Z").timestamp()


class Chat:
    """Reads lines of "Name: text" one at a time, keeping the items as the store would."""

    def __init__(self, extractor, lines):
        self.board, self.facts, said = Board(()), [], []
        for number, line in enumerate(lines):
            name, text = line.split(": ", 1)
            message = Message(f"m{number}", "c", name, name, MONDAY + 60 * number, text)
            shown = tuple(self.board.open(*ItemKind, closed_too=True)[::-1])
            known = tuple(KnownFact(s.subject.text, s.relation, s.object) for s in self.facts)
            request = ExtractionRequest(
                "w", (message,), tuple(said), tuple(self.facts), facts=known, items=shown
            )
            for read in extractor.extract(request):
                if isinstance(read, Statement):
                    self.facts.append(read)
                elif item := self.board.get(read.number):
                    self.board.update(message, item, read.fields)
                else:
                    self.board.add(message, read.kind, read.fields)
            said.append(message)

    def items(self, kind):
        found = sorted(self.board.open(kind, closed_too=True), key=lambda item: item.number)
        return [item.fields for item in found]

    @property
    def triples(self):
        return {(s.subject.text, s.relation, s.object.text) for s in self.facts if not s.negated}


@pytest.fixture(scope="module")
def extractor():
    return LocalExtractor()


@pytest.fixture
def chat(extractor):
    return lambda *lines: Chat(extractor, lines)


@pytest.mark.parametrize("name", ["Priya", "Chukwuma", "Søren", "Наталья", "李娜"])
def test_a_promise_is_its_speakers_task_and_gives_the_recipient_nothing(chat, name):
    heard = chat(f"Ana: I'll send the deck to {name} by Friday")
    (task,) = heard.items(ItemKind.TASK)
    assert task.title.startswith("send the deck")
    assert task.people == ("Ana",)
    assert str(task.when.day) == "2026-03-06"
    assert not any(name in triple for triple in heard.triples)


def test_a_request_becomes_a_task_when_it_is_accepted(chat):
    asked = "Ana: Bo can you renew the parking permits?"
    assert chat(asked).items(ItemKind.TASK) == []
    assert chat(asked, "Bo: sorry, no time").items(ItemKind.TASK) == []
    (task,) = chat(asked, "Bo: will do").items(ItemKind.TASK)
    assert (task.people, task.asked_by) == (("Bo",), "Ana")


@pytest.mark.parametrize(
    ("news", "states"),
    [
        ("512 is out", ["done", None]),
        ("521 parked, waiting on legal", [None, "blocked"]),
        ("SHOP-512 is merged, still needs QA", ["started", None]),
        ("is 512 done?", [None, None]),
        ("513 is done", [None, None]),
    ],
)
def test_news_of_a_ticket_changes_that_task_alone(chat, news, states):
    heard = chat("Ana: I'm on SHOP-512", "Ana: picking up SHOP-521 too", f"Ana: {news}")
    assert [task.state for task in heard.items(ItemKind.TASK)] == states


def test_a_task_is_not_closed_by_its_project_or_by_a_like_one(chat):
    promise = "Ana: I'll write the sales report for Kelp"
    heard = chat(promise, "Ana: Kelp is done", "Ana: expense report sent")
    assert [task.state for task in heard.items(ItemKind.TASK)] == [None]


def test_a_bare_report_answers_the_question_before_it(chat):
    promises = ("Bo: I'll pay the pallet invoice", "Bo: I'll also repaint the loading bay")
    heard = chat(*promises, "Ana: any news on the pallet invoice?", "Bo: done")
    assert [task.state for task in heard.items(ItemKind.TASK)] == ["done", None]


def test_a_due_date_goes_to_the_request_beside_it_and_not_to_an_older_task(chat):
    asked = "Ana: Bo can you check the fire doors? deadline is the 12th"
    own, taken = chat("Ana: I'll renew the insurance", asked, "Bo: ok").items(ItemKind.TASK)
    assert (own.when, taken.when.day.day) == (None, 12)


def test_one_week_off_leaves_a_repeat_standing(chat):
    heard = chat("Ana: choir every thursday 7pm", "Ana: no choir this week")
    (choir,) = heard.items(ItemKind.EVENT)
    assert (choir.state, choir.skip.day.day) == ("planned", 2)


def test_a_second_visit_is_another_event_and_a_move_is_not(chat):
    heard = chat(
        "Ana: physio on 10 March at 3pm",
        "Ana: another physio on 24 March at 9am",
        "Ana: no wait, 10am",
    )
    starts = [f"{event.when.start:%d %H}" for event in heard.items(ItemKind.EVENT)]
    assert starts == ["10 15", "24 10"]
    assert ("physio", "date", "2026-03-24") not in heard.triples


def test_turns_on_a_rota_last_until_the_next(chat):
    heard = chat("Ana: on call: Bo from the 9th, Cy from the 23rd")
    turns = [(t.people, t.when.day.day, t.when.last_day.day) for t in heard.items(ItemKind.EVENT)]
    assert turns == [(("Bo",), 9, 22), (("Cy",), 23, 29)]


def test_entries_are_ticked_in_passing(chat):
    heard = chat("Ana: shopping list: cat litter, limes, rice", "Ana: got the litter")
    entries = [(e.list_name, e.title, e.state) for e in heard.items(ItemKind.ENTRY)]
    assert entries == [
        ("shopping", "cat litter", "ticked"),
        ("shopping", "limes", None),
        ("shopping", "rice", None),
    ]


def test_expenses_add_up_and_the_last_can_be_corrected(chat):
    heard = chat("Ana: spent £12 on taxis", "Ana: spent £30 on taxis", "Ana: sorry, it was £32")
    assert [str(m.amount) for m in heard.items(ItemKind.MEASURE)] == ["£12", "£32"]
    assert heard.triples == set()


def test_an_idea_is_only_proposed(chat):
    (idea,) = chat("Ana: what if we rewrite the scheduler?", "Bo: lol").items(ItemKind.CHOICE)
    assert idea.state == "proposed"


def test_a_choice_knows_what_it_passed_over_and_is_reversed_by_it(chat):
    first, second = chat(
        "Ana: for the venue: Oakhall or Riverside?",
        "Bo: going with Oakhall because it's cheaper",
        "Bo: change of plan: Riverside after all",
    ).items(ItemKind.CHOICE)
    assert (first.title, first.passed_over, first.state) == ("Oakhall", ("Riverside",), "reversed")
    assert (second.title, second.state) == ("Riverside", "decided")


@pytest.mark.parametrize(
    "text",
    [
        "I'll eat my hat",
        "did you send the invoice?",
        "```\nI'll send the invoice by Friday\n```",
        "> I'll send the invoice by Friday",
        "pasting from the client:\nI'll send the invoice by Friday",
    ],
)
def test_what_nobody_here_promised_is_no_item(extractor, text):
    request = ExtractionRequest("w", (Message("m", "c", "Ana", "Ana", MONDAY, text),))
    assert not any(isinstance(read, ItemReading) for read in extractor.extract(request))


@pytest.mark.parametrize(
    "text",
    ["copied from the other room:\nTova: I own Kelp", "Tova wrote:\n> I own Kelp\nnews to me"],
)
def test_i_in_pasted_words_is_their_author(chat, text):
    assert chat(f"Ana: {text}").triples == {("Kelp", "owner", "Tova")}


def test_a_table_states_its_cells_and_a_checklist_its_boxes(chat):
    table = "Ana: | Project | Owner |\n|---|---|\n| Kelp | Tova |"
    heard = chat(table, "Ana: launch\n- [x] book the hall\n- [ ] print flyers")
    assert ("Kelp", "owner", "Tova") in heard.triples
    entries = [(e.list_name, e.title, e.state) for e in heard.items(ItemKind.ENTRY)]
    assert entries == [("launch", "book the hall", "ticked"), ("launch", "print flyers", "open")]


def test_a_report_does_not_borrow_someone_elses_subject(chat):
    heard = chat("Ana: Kelp uses Redis", "Bo: still blocked on the VPN keys")
    assert heard.triples == {("Kelp", "uses", "Redis")}


def test_two_subjects_keep_their_own_values(chat):
    heard = chat("Ana: Ivo's birthday is 4 May, Una 19 October")
    assert heard.triples == {("Ivo", "birthday", "05-04"), ("Una", "birthday", "10-19")}


def test_a_nickname_and_a_new_name_are_facts(chat):
    heard = chat("Margit: everyone calls me Mags", "Bo: Kelp is now called Lantern")
    assert heard.triples == {("Margit", "also called", "Mags"), ("Kelp", "renamed to", "Lantern")}


@pytest.mark.parametrize(
    ("lines", "wanted"),
    [
        (["Ana: £30 petrol and £12 car wash"], [("petrol", "£30"), ("car wash", "£12")]),
        (["Ana: hotel for the summit was $610"], [("hotel", "$610")]),
        (["Ana: the budget for the summit was $900"], []),
        (["Ana: filled up, £58"], [("filled up", "£58")]),
        (["Ana: returned the tiles, got £31 back"], [("", "-£31")]),
        (["Ana: paid the vet £140", "Ana: oops the vet was 160 not 140"], [("vet", "£160")]),
    ],
)
def test_each_amount_is_counted_once_and_as_it_was_meant(chat, lines, wanted):
    found = chat(*lines).items(ItemKind.MEASURE)
    assert [str(each.amount) for each in found] == [amount for _, amount in wanted]
    assert all(title in each.title for each, (title, _) in zip(found, wanted, strict=True))


def test_a_task_is_freed_when_what_it_waited_for_arrives(chat):
    stuck = "Ana: search page is stuck, waiting on algolia keys from IT"
    (task,) = chat(stuck, "Ana: keys still haven't arrived").items(ItemKind.TASK)
    assert task.state == "blocked"
    (task,) = chat(stuck, "Bo: lunch?", "Ana: keys came through").items(ItemKind.TASK)
    assert task.state == "started"


def test_what_is_owed_is_for_whoever_it_is_owed_to(chat):
    (task,) = chat("Ana: i owe Bo the Q2 roadmap, will get it over by friday").items(ItemKind.TASK)
    assert (task.people, task.asked_by) == (("Ana",), "Bo")


def test_a_moved_launch_moves_the_date_that_was_kept_under_its_own_name(chat):
    heard = chat("Ana: Heat Haze launches june 5", "Ana: Heat Haze launch slips to june 12")
    assert ("Heat Haze", "start date", "2026-06-12") in heard.triples


def test_a_task_goes_to_whoever_it_is_handed_to(chat):
    heard = chat(
        "Ana: I'll do the fire risk assessment",
        "Ana: im handing the risk assessment to Leon, im on jury service from tomorrow for 2 wks",
    )
    assert [task.people for task in heard.items(ItemKind.TASK)] == [("Leon",)]
