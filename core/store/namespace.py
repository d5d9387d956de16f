"""The start of an installation's Redis keys, so that several can share one Redis.

The graph server keeps the installation's id. The first installation to ask gets the plain name.
"""

import uuid

from core.store.connection import Connections, store_errors

_PLAIN = "cairn"
_OWN_ID = "cairn-installation"
_OWNER = "cairn-owner"


async def claim_namespace(connections: Connections) -> str:
    """It writes nothing after the first time, so that a full store can still be backed up."""
    with store_errors():
        if (own := await connections.graph.get(_OWN_ID)) is None:
            fresh = uuid.uuid4().hex[:12].encode()
            own = await connections.graph.set(_OWN_ID, fresh, nx=True, get=True) or fresh
        if (owner := await connections.redis.get(_OWNER)) is None:
            owner = await connections.redis.set(_OWNER, own, nx=True, get=True) or own
    return _PLAIN if owner == own else f"{_PLAIN}@{own.decode()}"
