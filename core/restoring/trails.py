"""Which of two copies of a workspace has the last word on something, by their audit trails."""

from collections.abc import Iterable

from core.model.records import OPERATOR, AuditEntry


class Trails:
    def __init__(
        self, present: list[AuditEntry], backup: list[AuditEntry], taken_at: float
    ) -> None:
        in_backup = {entry.id for entry in backup}
        self.later = [entry for entry in present if entry.id not in in_backup]
        # The present is no newer if it is a standby's old copy, or has only just been begun.
        self.present_is_newer = in_backup <= {entry.id for entry in present} or any(
            entry.at > taken_at and entry.actor != OPERATOR for entry in self.later
        )
        self._later_ids = {entry.id for entry in self.later}
        self._by_target: dict[str, list[AuditEntry]] = {}
        for entry in (*backup, *self.later):
            self._by_target.setdefault(entry.target, []).append(entry)

    def chosen_since(self, actions: tuple[str, ...], targets: Iterable[str]) -> bool:
        """Whether the last action that starts like one of these is one that the backup lacks."""
        entries = (entry for target in targets for entry in self._by_target.get(target, ()))
        matching = [entry for entry in entries if entry.action.startswith(actions)]
        return bool(matching) and max(matching, key=lambda entry: entry.at).id in self._later_ids

    def targets_chosen_since(self, actions: tuple[str, ...]) -> set[str]:
        targets = {entry.target for entry in self.later if entry.action.startswith(actions)}
        return {target for target in targets if self.chosen_since(actions, [target])}
