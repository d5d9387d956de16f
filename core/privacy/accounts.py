"""Tie one person's accounts on two platforms together, with a one-time code."""

import hashlib
import re
import secrets
import time
from dataclasses import dataclass, replace

from core.model.errors import InputError
from core.model.records import Document, Person, platform_of
from core.store.changes import Changes
from core.workspace import Workspace

CODE_LIFETIME_S = 600
# Five bits each, and no letter looks like a digit.
CODE_LETTERS = "23456789ABCDEFGHJKLMNPQRSTUVWXYZ"
CODE = "-".join([f"[{CODE_LETTERS}]{{4}}"] * 3)


@dataclass(frozen=True, kw_only=True)
class LinkCode(Document):
    """Its id is a hash of the code, and its `person` asked for it."""

    KIND = "link-code"


def random_code(length: int) -> str:
    return "".join(secrets.choice(CODE_LETTERS) for _ in range(length))


def hashed_code(code: str) -> str:
    """What is stored in a code's place. It may be typed in either case."""
    return hashlib.sha256(code.upper().encode()).hexdigest()


def issue_code(changes: Changes, person: Person) -> str:
    code = "-".join(random_code(4) for _ in range(3))
    expiry = time.time() + CODE_LIFETIME_S
    changes.put(LinkCode(id=hashed_code(code), person=person.id, expires_at=expiry))
    return code


async def is_link_code(workspace: Workspace, text: str, platform: str) -> bool:
    """Whether a message on `platform` is a live code from another, alone or after `link`."""
    match = re.fullmatch(rf"(?:/?link\s+)?({CODE})", text.strip(), re.IGNORECASE)
    issued = await workspace.documents.get(LinkCode, hashed_code(match[1])) if match else None
    return issued is not None and platform_of(issued.person) != platform


async def redeem(workspace: Workspace, changes: Changes, person: Person, code: str) -> Person:
    """Link `person` with whoever asked for the code, and give that account."""
    issued = await workspace.documents.get(LinkCode, hashed_code(code))
    other = workspace.directory.people.get(issued.person) if issued else None
    if issued is None or other is None:
        raise InputError("That code is wrong, used or expired. Say `link` to get a new one.")
    accounts = {a.id: a for id_ in (person.id, other.id) for a in workspace.directory.accounts(id_)}
    if platform_of(other.id) == platform_of(person.id):
        raise InputError("Send me that code from your account on the other platform.")
    if len({platform_of(id_) for id_ in accounts}) < len(accounts):
        raise InputError("One of these accounts is linked to another. Say `unlink` there first.")
    opted_out = any(account.opted_out for account in accounts.values())
    for account in accounts.values():
        linked = tuple(sorted(accounts.keys() - {account.id}))
        changes.people[account.id] = replace(account, linked=linked, opted_out=opted_out)
    changes.remove(issued)
    changes.audit(person.id, "linked", other.id)
    return other


def unlink(workspace: Workspace, changes: Changes, person: Person) -> None:
    for account in workspace.directory.accounts(person.id):
        changes.people[account.id] = replace(account, linked=())
    changes.audit(person.id, "unlinked", person.id)
