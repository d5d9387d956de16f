import time

import pytest

from core import upkeep
from core.consistency.ontology import Policy
from core.consistency.wording import sentence
from core.model.errors import InputError
from core.model.records import DecisionKind, Term, TermKind
from core.model.text import name_key
from core.store.messages import Lane
from core.transfer.reading.values import read_value
from tests.exports import imported, stored_messages, write

TURTLE = """
@prefix : <https://example.com/team#> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .

:isOnCallFor a owl:ObjectProperty ; owl:inverseOf :onCallEngineer .
:onCallEngineer a owl:ObjectProperty, owl:FunctionalProperty .
:feeds a owl:ObjectProperty, owl:AsymmetricProperty .
:manages a owl:ObjectProperty .
:Service a owl:Class ; :note "about the schema" .

:kelp a :Service ; rdfs:label "Seetang"@de, "Kelp"@en ;
    :deadline "2026-04-01"^^xsd:date ; :budget 1200.50 ; :feeds :Reef .
:Dario_Rossi :isOnCallFor :kelp ; :manages :kelp .
"""


def public_facts(workspace):
    view = workspace.view(workspace.directory.public())
    return {sentence(view, fact) for fact in view.all_facts() if fact.holds(time.time())}


async def test_turtle_loads_an_ontology_and_facts_without_a_reasoner(
    workspace, workers, reasoner, tmp_path
):
    path = write(tmp_path / "team.ttl", TURTLE)

    assert await imported(workspace, path) == {"imported": 7}
    await upkeep.reextract(workspace)
    await upkeep.settle(workspace, tuple(Lane))
    await workspace.sync()

    view = workspace.view(workspace.directory.public())
    relation, inverted = view.relations.resolve("is on call for")
    assert (relation.name, relation.policy, inverted) == ("on call engineer", Policy.SINGLE, True)
    assert view.relations.get("feeds").acyclic
    assert view.entities.named("Kelp")[0].type == "service"
    assert public_facts(workspace) >= {
        "Kelp's on call engineer is Dario Rossi",
        "Dario Rossi manages Kelp",
        "Kelp is due 1 Apr 2026",
        "Kelp feeds Reef",
    }
    assert not reasoner.requests
    assert await imported(workspace, path) == {"already_stored": 7}


async def test_csv_relations_govern_csv_facts(workspace, tmp_path):
    relations = "relation,policy,inverses\nsponsor,single,sponsors; funds\nmanager,many,chairs\n"
    facts = (
        "subject,relation,object\nAna,funds,Kelp\nKelp,sponsor,Bo\nAna,chairs,Reef\nBo,runs,Reef"
    )

    await imported(workspace, write(tmp_path / "relations.csv", relations))
    await imported(workspace, write(tmp_path / "facts.csv", facts))

    assert public_facts(workspace) == {
        "Kelp's sponsor is Ana",
        "Ana manages Reef",
        "Bo manages Reef",
    }
    assert len(workspace.ledger.index.decisions("open", DecisionKind.CARDINALITY)) == 1
    assert await workspace.outbox.counts() == {}


async def test_of_rows_with_one_date_the_last_wins(workspace, tmp_path):
    rows = [f"Kelp,deadline,2027-04-0{day},2026-01-05" for day in range(1, 9)]
    sheet = "\n".join(["subject,relation,object,said_at", *rows])

    await imported(workspace, write(tmp_path / "a.csv", sheet))

    assert public_facts(workspace) == {"Kelp is due 8 Apr 2027"}


async def test_an_edited_row_replaces_its_fact_even_when_it_changes_back(workspace, tmp_path):
    path = write(tmp_path / "a.csv", "subject,relation,object\nReef,owner,Cy")
    await imported(workspace, path)

    for owner in ("Ana", "Bo", "Ana"):
        await imported(workspace, write(path, f"subject,relation,object\nKelp,owner,{owner}"))
        assert public_facts(workspace) == {f"{owner} owns Kelp", "Cy owns Reef"}


@pytest.mark.parametrize(("order", "day"), [("dmy", "1 Feb"), ("mdy", "2 Jan")])
async def test_a_date_that_reads_two_ways_follows_the_order_given(workspace, tmp_path, order, day):
    path = write(tmp_path / "a.csv", "subject,relation,object\nKelp,due,01/02/2026")

    await imported(workspace, path, date_order=order)

    assert public_facts(workspace) == {f"Kelp is due {day} 2026"}


async def test_a_spreadsheets_csv_is_read(workspace, tmp_path):
    sheet = "Our projects;;\r\n\r\nSubject;Relation;Object\r\nKelp;deadline;31.03.2026\r\n;;\r\n"

    await imported(workspace, write(tmp_path / "a.csv", sheet.encode("utf-16")))

    assert public_facts(workspace) == {"Kelp is due 31 Mar 2026"}


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("欢扼躇败欢扼躇败", "utf-8"), ("Zoë Müller", "utf-8-sig"), ("Zoë Müller", "utf-16")],
)
async def test_names_survive_the_files_encoding(workspace, tmp_path, name, encoding):
    sheet = f"subject,relation,object\nCafé launch,owner,{name}\n"

    await imported(workspace, write(tmp_path / "a.csv", sheet.encode(encoding)))

    assert public_facts(workspace) == {f"{name} owns Café launch"}


@pytest.mark.parametrize("encoding", ["cp1252", "latin-1", "cp850"])
async def test_another_encoding_is_never_guessed(workspace, tmp_path, encoding):
    sheet = "subject;relation;object\nCrème launch;manager;Hélène Lefèvre\n"
    path = write(tmp_path / "a.csv", sheet.encode(encoding))

    with pytest.raises(InputError, match=r"a\.csv is not UTF-8 text: see line 2.*--encoding"):
        await imported(workspace, path)
    with pytest.raises(InputError, match="'base64' is not an encoding"):
        await imported(workspace, path, encoding="base64")
    await imported(workspace, path, encoding=encoding)

    assert public_facts(workspace) == {"Hélène Lefèvre manages Crème launch"}


async def test_direction_marks_do_not_split_a_name(workspace, tmp_path):
    rows = "\u200eKelp,owner,\u202aAna Reis\u202c\nKelp\u200f,owner,Ana\u200e Reis"

    await imported(workspace, write(tmp_path / "a.csv", f"subject,relation,object\n{rows}"))

    assert public_facts(workspace) == {"Ana Reis owns Kelp"}
    assert name_key("Ana\u2069 Re\u200eis") == name_key("Ana Reis")


async def test_a_secret_in_a_fact_is_masked(workspace, tmp_path):
    await imported(
        workspace, write(tmp_path / "a.csv", "subject,relation,object\nNAS,password,h4x0r!")
    )

    assert public_facts(workspace) == {"NAS password is [masked]"}
    assert "h4x0r" not in (await stored_messages(workspace))[0].text


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "name,owner\nKelp,Ana", "columns subject, relation, object"),
        ("a.csv", "subject,relation,object\na,uses,b\nKelp,due,01/02/2026", "line 3.*day or month"),
        ("a.csv", "subject,relation,object\nVega,deadline,Apr-26", "line 2.*a month or a day"),
        ("a.csv", "subject;relation;object\nKelp;budget;1.200", "line 2.*two ways"),
        ("a.csv", "subject,relation,object\nKelp,budget,1,200", "line 2.*more cells"),
        ("a.csv", "subject,relation,object\nKelp,,Ana", "line 2: its relation is empty"),
        ("a.csv", 'subject,relation,object\nKelp,motto,"never closed', "not valid CSV"),
        ("a.csv", "relation,policy\nsponsor,lonely", "line 2: the policy of 'sponsor'"),
        ("a.ttl", "<a> <b> <c> .\n<a> x:y <c> .", "line 2 is not valid Turtle"),
        ("a.ttl", "<a> <b> " + "[ <b> " * 5000, "nested too deeply"),
        ("a.ttl", f"@prefix p: <http://x/{'a' * 3000}> . p:a p:b p:c .", "IRI is over"),
    ],
    ids=lambda value: value[:30],
)
async def test_a_faulty_file_names_its_fault_and_stores_nothing(
    workspace, tmp_path, name, content, cause
):
    with pytest.raises(InputError, match=cause):
        await imported(workspace, write(tmp_path / name, content))
    assert await workspace.messages.count() == 0


@pytest.mark.parametrize(
    ("text", "kind", "expected"),
    [
        ("2026-03-01 00:00:00", "date", ("2026-03-01", "date")),
        ("2026/03/01", "date", ("2026-03-01", "date")),
        ("1 March 2026", "date", ("2026-03-01", "date")),
        ("3/25/2026 14:30", "date", ("2026-03-25T14:30", "date")),
        ("March 3", "date", ("03-03", "date")),
        ("March 2026", "date", ("March 2026", "text")),
        ("$1,200.50", "amount", ("1200.5", "amount", "USD")),
        ("1.200,50", "amount", ("1200.50", "amount")),
        ("120 000", "amount", ("120000", "amount")),
        ("1.200.000", "amount", ("1200000", "amount")),
        ("(500)", "amount", ("-500", "amount")),
        ("120k", "amount", ("120000", "amount")),
        ("between 5 and 9", "amount", ("between 5 and 9", "text")),
        ("007", None, ("007", "text")),
        ("Postgres", None, ("Postgres", "entity")),
    ],
)
def test_values_are_read_as_people_type_them(text, kind, expected):
    assert read_value(text, kind and TermKind(kind)) == Term(*expected)
