"""Every tracking command, in the order that `help` shows them."""

from core.schedule import alerts, check_ins, digests, reminders
from core.tools import agenda

COMMANDS = (
    *agenda.COMMANDS,
    *digests.COMMANDS,
    *alerts.COMMANDS,
    *reminders.COMMANDS,
    *check_ins.COMMANDS,
)
