"""A message may be read both as an item and as a fact. The item is the one kept up to date."""

from core.consistency.facts import Fact
from core.consistency.item_wording import label
from core.consistency.view import View
from core.model.items import Item, ItemField, ItemKind
from core.model.text import name_words

_FIELDS = {
    "deadline": ItemField.WHEN,
    "date": ItemField.WHEN,
    "assignee": ItemField.PEOPLE,
    "status": ItemField.STATE,
    "location": ItemField.PLACE,
}


def twin_of(view: View, fact: Fact) -> Item | None:
    """The task or event that was read from a fact's last message, and says the same."""
    if (field := _FIELDS.get(fact.slot.relation)) is None:
        return None
    said = fact.sources[-1].message_id
    for item in view.items.from_message(said):
        name = set(name_words(view.entities.name(fact.slot.holder)))
        gave = any((claim.message_id, claim.relation) == (said, field) for claim in item.claims)
        if (
            gave
            and item.kind in (ItemKind.TASK, ItemKind.EVENT)
            and name <= set(name_words(label(item)))
        ):
            return item
    return None


def is_overtaken(view: View, fact: Fact) -> bool:
    """Whether its twin has since been given another value, or been called off."""
    if (item := twin_of(view, fact)) is None:
        return False
    field, said = _FIELDS[fact.slot.relation], fact.sources[-1].message_id
    given = [claim for claim in item.claims if claim.relation == field]
    then = {claim.object.text for claim in given if claim.message_id == said}
    is_off = item.is_called_off and item.source(ItemField.STATE).message_id != said
    return is_off or given[-1].object.text not in then
