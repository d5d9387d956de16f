"""`link` and `unlink`."""

import re

from core.model.arguments import Arguments
from core.model.errors import NotUnderstoodError
from core.model.records import platform_of
from core.model.replies import Reply, bold, line, say
from core.privacy import accounts
from core.tools.definition import Effect, Group, tool
from core.tools.request import Request


class Code(Arguments):
    code: str = ""


@tool(Group.PRIVACY, "link [CODE]", effect=Effect.WRITES, offered=False)
async def link(request: Request, arguments: Code) -> list[Reply]:
    """Tie your Slack and Telegram accounts together."""
    code = arguments.code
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


@tool(Group.PRIVACY, "unlink", effect=Effect.WRITES, offered=False)
async def unlink(request: Request, _: Arguments) -> list[Reply]:
    """Separate your linked accounts."""
    if not request.person.linked:
        return [say("This account is linked to no other.")]
    accounts.unlink(request.workspace, request.changes, request.person)
    return [say("Unlinked. Each account now reads only what it could before.")]
