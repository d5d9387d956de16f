"""The whole graph as one HTML file that loads nothing from anywhere."""

import base64
import hashlib
import json
from importlib.resources import files
from string import Template

from core.consistency.facts import Fact, State
from core.consistency.item_wording import whole
from core.consistency.items import in_hand
from core.consistency.view import View
from core.consistency.wording import sentence
from core.model.audience import Audience
from core.model.clock import local_time, show_day
from core.model.items import Item, ItemKind
from core.model.records import Claim, TermKind
from core.model.text import shorten
from core.tools import lines
from core.tools.maps.neighbourhood import health_of, item_box
from core.tools.projects import Projects
from core.workspace import Workspace

_SHOWN = (State.CURRENT, State.FUTURE, State.PENDING, State.UNCERTAIN, State.PAST)
_MOST_SOURCES = 3
_QUOTE_CHARACTERS = 280


async def map_page(workspace: Workspace, audience: Audience, now: float, zone: str) -> str:
    projects = Projects(workspace.view(audience), now, zone)
    view = projects.view
    facts = [fact for fact in view.all_facts() if fact.state(now) in _SHOWN]
    ends = {end for fact in facts for end in _ends(fact)}
    items = in_hand((item for kind in ItemKind for item in view.items.of_kind(kind)), now)
    links = {item.id: _named_by(view, item) for item in items}
    ends.update(*links.values())
    entities = [entity for entity in view.entities.all() if entity.id in ends]
    boxes = [item_box(projects, item) for item in items]
    places = {id_: place for place, id_ in enumerate([*(e.id for e in entities), *links])}
    claims = {c.message_id: c for fact in facts for c in fact.sources[:_MOST_SOURCES]}
    claims |= {claim.message_id: claim for item in items for claim in _told_by(item)}
    sources = {message_id: place for place, message_id in enumerate(claims)}
    quotable = [id_ for id_ in claims if not view.is_withheld(id_)]
    quotes = {m.id: m.text for m in await workspace.messages.get(audience, quotable)}
    data = {
        "title": f"{workspace.name} · {show_day(projects.today)}",
        "things": [
            {
                "name": entity.name,
                "aliases": entity.aliases,
                "person": entity.type == "person",
                "health": health_of(projects, entity.id).name.lower(),
                "note": lines.trouble(projects, entity.id),
            }
            for entity in entities
        ]
        + [
            {
                "name": box.name,
                "aliases": (),
                "person": False,
                "health": box.health.name.lower(),
                "note": ", ".join(box.details),
            }
            for box in boxes
        ],
        "facts": [
            {
                "ends": [places[end] for end in _ends(fact) if end in places],
                "relation": fact.slot.relation,
                "text": sentence(view, fact),
                "state": fact.state(now).value,
                "sources": [sources[c.message_id] for c in fact.sources[:_MOST_SOURCES]],
            }
            for fact in facts
        ]
        + [
            {
                "ends": [places[end] for end in (item.id, other) if end in places],
                "relation": item.kind.value,
                "text": whole(item, now, zone),
                "state": State.CURRENT.value,
                "sources": [sources[claim.message_id] for claim in _told_by(item)],
            }
            for item in items
            for other in links[item.id] or [""]
        ],
        "sources": [_source(c, quotes.get(id_, ""), zone) for id_, c in claims.items()],
    }
    return _fill(data)


def _ends(fact: Fact) -> tuple[str, ...]:
    linked = fact.value.kind is TermKind.ENTITY
    return (fact.slot.holder, fact.key) if linked else (fact.slot.holder,)


def _named_by(view: View, item: Item) -> list[str]:
    subjects = (entity.id for entity in view.entities.named(item.about))
    return list(dict.fromkeys([*(party.entity for party in item.people), *subjects]))


def _told_by(item: Item) -> list[Claim]:
    return list({claim.message_id: claim for claim in item.claims}.values())[-_MOST_SOURCES:]


def _source(claim: Claim, quote: str, zone: str) -> dict[str, str]:
    url = claim.url or ""
    return {
        "by": f"{claim.author_name}, {show_day(local_time(claim.at, zone).date())}",
        "url": url if url.startswith(("https://", "http://")) else "",
        "quote": shorten(quote, _QUOTE_CHARACTERS),
    }


def _fill(data: object) -> str:
    """People's words go in as JSON with no "<", and the script writes them only as text."""
    html, style, script = (
        files(__package__).joinpath(f"page.{kind}").read_text("utf-8")
        for kind in ("html", "css", "js")
    )
    return Template(html).substitute(
        style=style,
        style_hash=_hash(style),
        script=script,
        script_hash=_hash(script),
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
    )


def _hash(text: str) -> str:
    return base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
