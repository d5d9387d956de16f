"""The scopes that the manifest asks for. An app installed from an older one lacks the optional."""

import structlog

from core.model.records import Role, platform_of
from core.model.replies import say
from core.store.changes import Changes
from core.store.outbox import Destination
from core.store.sending import send
from core.workspace import Workspace

log = structlog.get_logger()

_KINDS = ("channels", "groups", "im", "mpim")
REQUIRED = frozenset(
    {"app_mentions:read", "chat:write", "commands", "files:write", "im:write", "users:read"}
    | {f"{kind}:{access}" for kind in _KINDS for access in ("history", "read")}
)
# What each one lets the bot do.
OPTIONAL = {
    "files:read": "read files and audio clips",
    "reactions:write": "mark a message that gave a task or a decision",
    "usergroups:read": "name a group that is mentioned",
}
REMEDY = "Paste infra/slack-manifest.yaml under App Manifest, then reinstall the app."


async def say_missing(workspace: Workspace, scope: str, needed_by: str) -> None:
    """Tell an admin, or else the person who needed it, once in the installation's life."""
    log.info("Slack scope missing; run cairn doctor", scope=scope)
    people = workspace.directory.people.values()
    admins = (p.id for p in people if p.role is Role.ADMIN and platform_of(p.id) == "slack")
    to = Destination("", person=min(admins, default=needed_by), direct=True)
    words = f"To {OPTIONAL[scope]}, I need Slack's {scope} scope. Everything else works without it."
    changes = Changes()
    send(changes, f"slack-scope:{scope}", to, say(words, f"Whoever runs me can add it. {REMEDY}"))
    await workspace.commit(changes)
