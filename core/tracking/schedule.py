from core.workspace import Workspace


async def tick(workspace: Workspace, now: float) -> None:
    """Do the tracking work that is due by `now`."""
