"""Which claims review mode holds for approval."""

import re

from core.consistency.handles import named_terms
from core.model.items import ItemField
from core.model.records import Claim, Message, Modality, Review

_DOUBTFUL_BELOW = 0.9
# English words only. A channel that can't afford a miss should review everything.
_SENSITIVE = re.compile(
    r"""\b(
    allerg\w*|diagnos\w*|illness|ill|sick\w*|disease|disorder|cancer|diabet\w*|asthma\w*|epilep\w*
    |depress\w*|anxiety|adhd|autis\w*|bipolar|hiv|covid|pregnan\w*|miscarriage|ivf|surgery|therapy
    |therapist|medicat\w*|prescri\w*|hospital\w*|disab\w*|rehab|addict\w*|chemo\w*|health|injur\w*
    |religio\w*|christian|catholic|protestant|muslim|islam\w*|jew\w*|hindu|buddhist|sikh|atheist
    |mormon|church|mosque|synagogue|ethnic\w*|race|racial|caste|indigenous|latin[oax]|asian|arab
    |roma|gay|lesbian|bisexual|trans|transgender|queer|non-?binary|sexual\w*|politic\w*|votes?|voted
    |democrat\w*|republican|conservative|liberal|socialist|communist|tory|trade\ union
    )\b""",
    re.IGNORECASE | re.VERBOSE,
)


def needs_review(review: Review, claim: Claim, message: Message) -> bool:
    if review is Review.DOUBTFUL:
        return claim.confidence < _DOUBTFUL_BELOW or claim.modality is not Modality.FACTUAL
    if review is Review.SENSITIVE:
        people = [term for term in named_terms(claim) if term.type in ("person", "")]
        about_another = claim.subject.person != message.sender and bool(people)
        return about_another and bool(_SENSITIVE.search(f"{claim.relation} {message.text}"))
    return review is Review.ALL


def item_needs_review(review: Review, claims: list[Claim], message: Message) -> bool:
    """All that a message says of one item is held, or none of it."""
    if review is Review.SENSITIVE:
        people = {claim.object.person for claim in claims if claim.relation == ItemField.PEOPLE}
        return people != {message.sender} and bool(_SENSITIVE.search(message.text))
    return needs_review(review, claims[0], message)
