import pytest

from core.consistency.ontology import Relation


@pytest.mark.parametrize(
    ("name", "denial", "wanted"),
    [
        ("partner", "", "Ana's partner is Bo"),
        ("boss", "no longer", "Ana's boss is no longer Bo"),
        ("piano teacher", "not", "Ana's piano teacher is not Bo"),
        ("mentors", "", "Ana mentors Bo"),
        ("met", "", "Ana met Bo"),
        ("is coaching", "", "Ana is coaching Bo"),
        ("sent to", "", "Ana sent to Bo"),
    ],
)
def test_a_relation_with_no_phrase_reads_as_a_noun_or_a_verb(name, denial, wanted):
    assert Relation(name=name).sentence("Ana", "Bo", denial) == wanted
