"""What the commands share: options, the way to open the stores, and the way to end."""

import asyncio
import os
import signal
import sys
import threading
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from core.model.errors import CairnError, InputError
from core.runtime.heap import share_one_heap

if TYPE_CHECKING:
    from core.model.records import Person
    from core.runtime.settings import Settings
    from core.services import Services
    from core.workspace import Workspace

T = TypeVar("T")

WORKSPACE_HELP = "The workspace to use, in place of CAIRN_WORKSPACE."
WorkspaceOption = Annotated[
    str | None,
    typer.Option("--workspace", metavar="NAME", help=WORKSPACE_HELP),
]
EncodingOption = Annotated[
    str,
    typer.Option("--encoding", metavar="NAME", help="That of text with no byte-order mark."),
]
YesOption = Annotated[bool, typer.Option("--yes", help="Go ahead without asking.")]

_INTERRUPTED = 130
_PATIENCE_S = 3.0


def run(command: Coroutine[Any, Any, T], *, until_stopped: bool = False) -> T:
    """Run a command. Ctrl-C or SIGTERM unwinds it, and our own errors print without a traceback.

    With `until_stopped`, being stopped is the normal end and counts as success.
    """
    share_one_heap()
    stopped_code = 0 if until_stopped else _INTERRUPTED
    try:
        return asyncio.run(_stoppable(command, stopped_code))
    except (asyncio.CancelledError, KeyboardInterrupt):
        raise typer.Exit(stopped_code) from None
    except (CairnError, ExceptionGroup) as error:
        cause: BaseException = error
        while isinstance(cause, ExceptionGroup):
            cause = cause.exceptions[0]
        if not isinstance(cause, CairnError):
            raise
        typer.echo(f"cairn: {cause}", err=True)
        raise typer.Exit(1) from None


async def _stoppable(command: Coroutine[Any, Any, T], stopped_code: int) -> T:
    loop, task = asyncio.get_running_loop(), asyncio.ensure_future(command)

    def insist() -> None:
        # The Redis client can swallow a cancellation that lands in the middle of a command.
        if task.cancel():
            loop.call_later(_PATIENCE_S, insist)

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        # Under nohup, a hang-up stays ignored.
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            loop.add_signal_handler(number, insist)
    try:
        result = await task
    except asyncio.CancelledError:
        _exit_soon(stopped_code)
        raise
    if stopped_code == 0:
        _exit_soon(0)
    return result


def _exit_soon(code: int) -> None:
    """All is closed by now, but a thread that is loading a model can't be cancelled."""
    last_resort = threading.Timer(_PATIENCE_S, os._exit, [code])
    last_resort.daemon = True
    last_resort.start()


def load_settings(workspace: str | None = None, *, quiet: bool = True) -> "Settings":
    """Read the settings and set up logging. `quiet` keeps routine events off the terminal."""
    from core.logs import configure_logging
    from core.runtime.settings import Settings

    settings = Settings.load()
    configure_logging(settings, quiet=quiet)
    return settings if workspace is None else settings.model_copy(update={"workspace": workspace})


@asynccontextmanager
async def opened_services(
    workspace: str | None = None, *, quiet: bool = True
) -> AsyncIterator["Services"]:
    """A process that logs for itself is a server, and waits for a store that is restarting."""
    from core.services import open_services
    from infra.store.embedded import store_for

    with store_for(load_settings(workspace, quiet=quiet)) as settings:
        async with open_services(settings, patient=not quiet) as services:
            yield services


@asynccontextmanager
async def opened_workspace(
    name: str | None = None, *, create: bool = False
) -> AsyncIterator["Workspace"]:
    """Without `create`, a name that was mistyped is refused rather than begun as empty."""
    async with opened_services(name) as services:
        if not (create or name is None or await services.connections.holds(name)):
            known = ", ".join(await services.connections.workspaces()) or "none yet"
            raise InputError(f"There is no workspace called {name!r}. Workspaces: {known}.")
        yield await services.workspace()


def confirm(question: str, yes: bool) -> None:
    """Return only if the operator agrees, or has agreed beforehand with `--yes`."""
    if yes:
        return
    # The event loop's handler would hold Ctrl-C back until the question is answered.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        agreed = typer.confirm(question, err=True)
    except typer.Abort:
        agreed = False
        typer.echo(err=True)
    finally:
        signal.signal(signal.SIGINT, handler)
    if not agreed:
        hint = "" if sys.stdin.isatty() else " Pass --yes to go ahead without being asked."
        raise InputError(f"Nothing was changed.{hint}")


def find_person(workspace: "Workspace", name: str) -> "Person":
    """A person by id, by name, or by a first name that only one has."""
    from core.model.records import NAME_ONLY, platform_of
    from core.model.text import name_key

    people, key = workspace.directory.people, name_key(name)
    if name in people:
        return people[name]
    found = [p for p in people.values() if name_key(p.name) == key or p.id.endswith(f":{name}")]
    found = found or [p for p in people.values() if name_key(p.name).split()[:1] == [key]]
    # A name in an imported chat yields to an account.
    found = [p for p in found if platform_of(p.id) != NAME_ONLY] or found
    if not found:
        raise InputError(f"Nobody here is called {name!r}. Give a name, or an id like slack:U012.")
    if any(other.id not in found[0].linked for other in found[1:]):
        choices = ", ".join(f"{person.id} ({person.name})" for person in found)
        raise InputError(f"Several people are called {name!r}. Give one of these ids: {choices}.")
    return found[0]


async def work_off(workspace: "Workspace") -> None:
    """Run workers here until the workspace has no waiting work, showing how far they are."""
    from core.search.indexing import require_usable
    from infra.progress import follow_backlog
    from workers.running import workers_running

    await require_usable(workspace)
    async with workers_running(workspace.services):
        reason = await follow_backlog(workspace)
    if reason is not None:
        typer.echo(f"Reading is paused, and `cairn run` will finish it. {reason}", err=True)
