"""Every tracking command, in the order that `help` shows them."""

from core.tracking import agenda, alerts, check_ins, digests, profile, reminders

COMMANDS = (
    *profile.COMMANDS,
    *agenda.COMMANDS,
    *digests.COMMANDS,
    *alerts.COMMANDS,
    *reminders.COMMANDS,
    *check_ins.COMMANDS,
)
