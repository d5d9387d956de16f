"""One workspace: its stores, and the reasoners that read and answer for it."""

from typing import TYPE_CHECKING

from core.reasoners.english.cues import English
from core.reasoners.interface import Reasoner
from core.store.connection import Graph
from core.store.workspace import WorkspaceStore

if TYPE_CHECKING:
    from core.services import Services


class Workspace(WorkspaceStore):
    language = English()

    def __init__(self, services: "Services", name: str, draft: Graph | None = None) -> None:
        super().__init__(services, name, draft)
        self.services = services

    @property
    def reasoner(self) -> Reasoner:
        return self.services.reasoner
