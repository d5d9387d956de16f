"""What a line of notes is about when it names no subject: unlike in chat, not the line before."""

import re
from dataclasses import replace

from core.consistency.ontology import Relation
from core.model.records import TermKind
from core.reasoners.local.extraction.reading import Kind, Link, Mention
from core.reasoners.local.extraction.references import Referent, Scene

_JOINING = (
    "a also an at back be been being by currently for from has is moved new not now of on pushed "
    "still the to until was will with"
)


def subject_of_line(
    scene: Scene, link: Link, mention: Mention, relation: Relation | None
) -> Referent | None:
    """The title for "Due on 3 May", and its own task for "Pay the deposit, due 3 May"."""
    if mention is not link.holder:
        return None
    wordings = (relation.name, *relation.synonyms, *relation.inverses) if relation else ()
    joining = set(" ".join((_JOINING, link.cue, *wordings)).casefold().split())
    words = list(re.finditer(r"\w+", scene.sentence[: link.value.start]))
    # In "Managed by Ines, due 3 May" the first value is no subject for the second.
    first = min(other.value.start for other in scene.reading.links if other.holder == link.holder)
    own = [word for word in words if word.start() < first and word[0].casefold() not in joining]
    if not own:
        earlier = (referent for turn in scene.earlier for referent in turn)
        title = scene.message.filed_under
        named = next((referent for referent in earlier if not referent.source), None)
        return named or (Referent(title, Kind.THING) if title else None)
    alone = replace(scene, earlier=()).resolve(mention, link.value, wants_person=False)
    if alone or not relation or relation.value is not TermKind.DATE or len(own) < 2:
        return alone
    return Referent(scene.sentence[own[0].start() : own[-1].end()], Kind.THING)
