"""`more`: the next page of any list."""

from core.model.arguments import Arguments
from core.model.errors import InputError
from core.model.replies import Reply
from core.tools import registry
from core.tools.definition import Group, tool
from core.tools.paging import last_bookmark
from core.tools.request import Request


@tool(Group.CATCHING_UP, "more")
async def more(request: Request, _: Arguments) -> list[Reply]:
    """The next page of the last list that you got here."""
    bookmark = await last_bookmark(request)
    listing = bookmark and registry.all_tools().get(bookmark.tool)
    if not bookmark or not listing:
        raise InputError("There is no more: I have no unfinished list for you here.")
    listing.check_role(request.person)
    return await listing.run(request, listing.parse(bookmark.arguments))
