import pytest
from structlog.testing import capture_logs

from bots.slack import courier, rounds, transports
from core.model.errors import CairnError
from tests.e2e.slack.office import Office
from tests.fakes.slack import FakeSlack


@pytest.fixture
async def slack():
    # Tests run faster than any team talks. Short pages make every list take several.
    async with FakeSlack(rate_limits=False, page_size=3) as fake:
        fake.ack_timeout_s, fake.retry_after_s, fake.retry_delays_s = 60, 0, (0, 0, 0)
        people = [fake.add_user(name) for name in ("Ana", "Bo", "Cy")]
        fake.add_channel("general", [*people, fake.add_user("Dee", is_admin=True)])
        yield fake
    assert fake.violations == []


@pytest.fixture
async def office(slack, workspace, workers, monkeypatch):
    """No adapter runs until `start`."""
    monkeypatch.setattr(courier, "SEND_INTERVAL_S", 0)
    monkeypatch.setattr(rounds, "PAUSE_S", 0.02)
    monkeypatch.setattr(transports, "WATCH_S", 0.05)
    opened = Office(slack, workspace, monkeypatch)
    with capture_logs() as logs:
        yield opened
        await opened.stop()
    # The adapter survives its own bugs, so only the log would show them.
    errors = [entry["exc_info"] for entry in logs if "exc_info" in entry]
    assert [error for error in errors if not isinstance(error, CairnError)] == []
