"""`cairn doctor`, a start that can't work, and the manifest."""

import pytest

from bots.slack import app, doctor, scopes
from bots.slack.api import TRANSPORT_REMEDY
from bots.slack.events import HANDLERS
from bots.slack.settings import SlackSettings
from core.model.errors import SetupError
from tests.fakes.network import untrusted_server
from tests.fakes.slack import MANIFEST
from tests.fakes.slack_api import APP_TOKEN, BOT


@pytest.fixture
def configure(slack, monkeypatch):
    def load(**changed):
        for name, value in (slack.environment() | changed).items():
            monkeypatch.setenv(name, value)
        return SlackSettings.load()

    return load


async def faults(settings):
    checks = await doctor.check(settings)
    return [check for check in checks if check.outcome in ("failed", "warning")]


async def test_a_sound_set_up_passes(configure):
    assert [check.outcome for check in await doctor.check(configure())] == ["ok"] * 4


async def test_with_no_token_slack_is_skipped():
    assert [check.outcome for check in await doctor.check(SlackSettings())] == ["skipped"]


@pytest.mark.parametrize(
    ("changed", "named"),
    [
        ({"SLACK_BOT_TOKEN": "xoxb-wrong"}, "SLACK_BOT_TOKEN"),
        ({"SLACK_BOT_TOKEN": APP_TOKEN}, "SLACK_BOT_TOKEN"),
        ({"SLACK_BOT_TOKEN": ""}, "SLACK_BOT_TOKEN"),
        ({"SLACK_APP_TOKEN": "xapp-wrong"}, "SLACK_APP_TOKEN"),
        ({"SLACK_APP_TOKEN": ""}, TRANSPORT_REMEDY),
    ],
)
async def test_doctor_and_start_name_the_variable_to_mend(configure, services, changed, named):
    settings = configure(**changed)
    [fault] = await faults(settings)
    assert named in fault.remedy
    with pytest.raises(SetupError) as refusal:
        await app.run(services, settings)
    assert named in str(refusal.value)
    assert "-wrong" not in f"{fault} {refusal.value}"


async def test_missing_scopes_are_listed(configure, slack):
    slack.scopes.remove("groups:history")
    slack.scopes.remove("files:write")
    [fault] = await faults(configure())
    assert fault.detail == "Missing: files:write, groups:history."
    assert "reinstall" in fault.remedy


async def test_an_optional_scope_that_is_missing_is_named_and_fails_nothing(configure, slack):
    slack.scopes.remove("usergroups:read")
    [fault] = await faults(configure())
    assert (fault.outcome, "usergroups:read" in fault.detail) == ("warning", True)


async def test_an_untrusted_certificate_is_not_taken_for_an_outage(configure, tmp_path):
    async with untrusted_server(tmp_path) as url:
        [fault] = await faults(configure(SLACK_API_URL=f"{url}/api/"))
    assert fault.detail == "Slack's certificate is not trusted."
    assert "SSL_CERT_FILE" in fault.remedy


async def test_a_bot_in_no_channel_is_a_warning(configure, slack):
    slack.conversations["CGENERAL"].members.remove(BOT)
    [fault] = await faults(configure())
    assert (fault.outcome, "/invite" in fault.remedy) == ("warning", True)


async def test_an_outage_is_not_blamed_on_the_token(configure, slack):
    slack.fail("auth.test", 503)
    [fault] = await faults(configure())
    assert "network" in fault.remedy


async def test_a_port_in_use_names_the_setting(configure, slack, services):
    taken = slack.url.rpartition(":")[2]
    settings = configure(SLACK_APP_TOKEN="", SLACK_SIGNING_SECRET="secret", SLACK_PORT=taken)
    with pytest.raises(SetupError, match="SLACK_PORT"):
        await app.run(services, settings)


def test_the_manifest_asks_for_just_what_the_adapter_uses():
    events = MANIFEST["settings"]["event_subscriptions"]["bot_events"]
    assert {event.partition(".")[0] for event in events} == HANDLERS.keys()
    assert set(MANIFEST["oauth_config"]["scopes"]["bot"]) == {*scopes.REQUIRED, *scopes.OPTIONAL}
