from core.chat.request import Request
from core.replies import Reply


async def answer_question(request: Request) -> Reply:
    """Answer `request.message` from what `request.audience` may read."""
    raise NotImplementedError
