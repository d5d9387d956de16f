"""The handles of user groups, such as @design. A mention often brings only the group's id."""

import time
from collections.abc import Mapping

from bots.slack import scopes
from bots.slack.api import MissingScopeError, RefusedError, SlackApi
from core.workspace import Workspace

# Slack allows twenty listings a minute.
RELIST_S = 30.0


class UserGroups:
    def __init__(self, workspace: Workspace, api: SlackApi) -> None:
        self._workspace = workspace
        self._api = api
        self._handles: dict[str, str] = {}
        self._fresh_until = 0.0

    async def handles(self, needed_by: str) -> Mapping[str, str]:
        """By id. Empty without the scope, or on a plan that has no groups."""
        if time.monotonic() >= self._fresh_until:
            try:
                listed = await self._api.get("usergroups.list", include_disabled=1)
                self._handles = {g["id"]: g["handle"] or g["name"] for g in listed["usergroups"]}
            except MissingScopeError:
                await scopes.say_missing(self._workspace, "usergroups:read", needed_by)
            except RefusedError:
                self._handles = {}
            self._fresh_until = time.monotonic() + RELIST_S
        return self._handles
