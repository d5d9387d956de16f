from core.store.messages import Lane
from core.workspace import Workspace


async def index_batch(workspace: Workspace, lane: Lane) -> int:
    """Bring the search index up to date with one batch of messages, and give its size."""
    tasks = await workspace.messages.index_tasks(lane, 64)
    if tasks:
        await workspace.messages.mark_indexed(tasks)
    return len(tasks)
