"""`link` and `unlink`."""

import re

from core.model.records import platform_of
from core.model.replies import Reply, bold, line, say
from core.privacy import accounts
from core.tools.definition import Command, NotUnderstoodError
from core.tools.request import Request


async def _link(request: Request, code: str) -> list[Reply]:
    if not code:
        code = accounts.issue_code(request.changes, request.person)
        minutes = accounts.CODE_LIFETIME_S // 60
        how = line("Send me ", bold(f"link {code}"), " in our direct chat on the other platform.")
        warning = f"It works once, for {minutes} minutes. Whoever sends it can read what you can."
        return [say(how, warning, private=True)]
    if not re.fullmatch(accounts.CODE, code, re.IGNORECASE):
        raise NotUnderstoodError("That is not a code. Say `link` on the other platform to get one.")
    other = await accounts.redeem(request.workspace, request.changes, request.person, code)
    platform = platform_of(other.id).capitalize()
    return [say(f"Linked with {other.name} on {platform}. `unlink` undoes it.", private=True)]


async def _unlink(request: Request, _: str) -> list[Reply]:
    if not request.person.linked:
        return [say("This account is linked to no other.")]
    accounts.unlink(request.workspace, request.changes, request.person)
    return [say("Unlinked. Each account now reads only what it could before.")]


COMMANDS = (
    Command(
        "link [CODE]",
        "Tie your Slack and Telegram accounts together.",
        _link,
        (rf"(?P<argument>{accounts.CODE})", r"link my (?:\w+ )?(?:accounts?|telegram|slack)"),
        writes=True,
        exact_only=True,
    ),
    Command("unlink", "Separate your linked accounts.", _unlink, writes=True, exact_only=True),
)
