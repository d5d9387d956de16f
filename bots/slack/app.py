"""Run the Slack adapter: store each request, then acknowledge it, then do the rest."""

import asyncio
import logging
import re
from contextlib import suppress

import structlog
from slack_bolt import BoltResponse
from slack_bolt.async_app import AsyncAck, AsyncApp
from slack_bolt.authorization import AuthorizeResult
from slack_bolt.error import BoltUnhandledRequestError

from bots.slack.api import TRANSPORT_REMEDY, Json, open_api
from bots.slack.courier import SlackCourier
from bots.slack.directory import SlackDirectory
from bots.slack.events import take_event
from bots.slack.interactions import FollowUp, take_command, take_press
from bots.slack.rounds import Rounds
from bots.slack.settings import SlackSettings
from bots.slack.shortcuts import TASK_FORM, take_shortcut, take_task_form
from bots.slack.transports import listen_on_http, listen_on_socket
from core.conversation.delivery import Delivery
from core.model.errors import InputError, SetupError, TransientError
from core.runtime.retrying import until_it_works
from core.runtime.tasks import Tasks
from core.services import Services

log = structlog.get_logger()

_ANY = re.compile("")
# People may have left channels while the bot was away, so it first spends this long checking.
_CONFIRM_FIRST_S = 15.0


async def run(services: Services, settings: SlackSettings) -> None:
    """Serve Slack until cancelled. Any number of these may run at once."""
    async with open_api(settings) as api:
        if settings.app_token is None and settings.signing_secret is None:
            raise SetupError(f"Slack has no way to reach Cairn. {TRANSPORT_REMEDY}")
        identity = await until_it_works(api.identity)
        workspace = await until_it_works(services.workspace)
        vouched_for = settings.public_import_ids
        directory = SlackDirectory(workspace, api, identity, vouched_for)
        rounds = Rounds(SlackDirectory(workspace, api.patient(), identity, vouched_for))
        tasks = Tasks()
        tasks.start(rounds.run_members())
        tasks.start(rounds.run_history())
        tasks.start(rounds.run_watch())
        tasks.start(rounds.run_imports())
        tasks.start(rounds.run_wanted_history())
        tasks.start(Delivery(workspace, SlackCourier(directory)).run())
        tasks.start(_Listener(directory, rounds, tasks).listen(settings))
        await tasks.watch()


class _Listener:
    def __init__(self, directory: SlackDirectory, rounds: Rounds, tasks: Tasks) -> None:
        self._directory = directory
        self._rounds = rounds
        self._tasks = tasks

    async def listen(self, settings: SlackSettings) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(_CONFIRM_FIRST_S):
                await self._rounds.confirmed.wait()
        app, on_connected = self._bolt_app(settings), self._rounds.note_gap
        if settings.app_token:
            token = settings.app_token.get_secret_value()
            await listen_on_socket(app, self._directory.api, token, on_connected)
        else:
            await listen_on_http(app, settings.host, settings.port, on_connected)

    def _bolt_app(self, settings: SlackSettings) -> AsyncApp:
        identity, client = self._directory.identity, self._directory.api.client

        # Bolt's own calls auth.test on the first request, and drops that request if it fails.
        async def authorize() -> AuthorizeResult:
            return AuthorizeResult(
                enterprise_id=None, team_id=identity.team_id, bot_token=client.token
            )

        # Its warnings are about its own set-up, or quote whole payloads.
        logger = logging.getLogger("slack_bolt")
        logger.setLevel(logging.ERROR)
        secret = settings.signing_secret
        app = AsyncApp(
            name="cairn",
            logger=logger,
            client=client,
            authorize=authorize,
            signing_secret=secret.get_secret_value() if secret else "",
            request_verification_enabled=settings.app_token is None,
            # Otherwise Bolt acknowledges first, and a crash loses the event.
            process_before_response=True,
            raise_error_for_unhandled_request=True,
            ignoring_self_events_enabled=False,
            attaching_conversation_kwargs_enabled=False,
        )
        app.event(_ANY)(self._on_event)
        app.block_action(_ANY)(self._on_press)
        app.message_shortcut(_ANY)(self._on_shortcut)
        app.view_submission(TASK_FORM)(self._on_task_form)
        app.command(_ANY)(self._on_command)
        app.error(self._on_error)
        return app

    async def _on_event(self, body: Json) -> None:
        self._later(await take_event(self._directory, body))

    async def _on_press(self, ack: AsyncAck, body: Json) -> None:
        self._later(await take_press(self._directory, body))
        await ack()

    async def _on_shortcut(self, ack: AsyncAck, body: Json) -> None:
        self._later(await take_shortcut(self._directory, body))
        await ack()

    async def _on_task_form(self, ack: AsyncAck, body: Json) -> None:
        try:
            self._later(await take_task_form(self._directory, body))
        except InputError as error:
            await ack(response_action="errors", errors={"Task": str(error)})
        else:
            await ack()

    async def _on_command(self, ack: AsyncAck, body: Json) -> None:
        try:
            notice, follow_up = await take_command(self._directory, body)
        except InputError as error:
            notice, follow_up = str(error), None
        self._later(follow_up)
        await ack(notice)

    async def _on_error(self, error: Exception) -> BoltResponse:
        if isinstance(error, BoltUnhandledRequestError):
            return BoltResponse(status=200, body="")
        if isinstance(error, InputError):
            # Sending it again would change nothing.
            log.warning("Slack request refused", exc_info=error)
            return BoltResponse(status=200, body="")
        log.error("Slack request not stored, so not acknowledged", exc_info=error)
        if isinstance(error, TransientError):
            self._rounds.note_gap()
        return BoltResponse(status=500, body="")

    def _later(self, follow_up: FollowUp | None) -> None:
        if follow_up:
            self._tasks.start(self._follow_up(follow_up))

    async def _follow_up(self, follow_up: FollowUp) -> None:
        try:
            await follow_up()
        except Exception as error:
            # A worker's sweep finds an unanswered question, and a round an unconfirmed channel.
            log.warning("Slack follow-up failed", exc_info=error)
            if isinstance(error, TransientError):
                self._rounds.note_doubt()
