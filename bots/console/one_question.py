"""One question from the command line."""

import getpass

from bots.console.session import person_id
from core.conversation.once import answer_once
from core.model.records import Person
from core.model.replies import Reply
from core.workspace import Workspace


def operator_name() -> str:
    try:
        return getpass.getuser().capitalize()
    except (KeyError, OSError):
        # A container's user may have no name.
        return "Operator"


async def ask_once(workspace: Workspace, question: str, person: Person | None) -> list[Reply]:
    """With no person it is the operator who asks, and they may read everything."""
    directory = workspace.directory
    audience = directory.of_person(person.id) if person else directory.everything()
    person = person or Person(person_id(operator_name()), operator_name(), platform_admin=True)
    return await answer_once(workspace, question, person, audience)
