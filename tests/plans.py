"""Calling tools by name, as a reasoner would."""

import itertools

_numbers = itertools.count(1)


async def call(team, tool, who="Ana", where="#general", **arguments):
    """Gives the bot's first post."""
    text = f"request number {next(_numbers)}"
    team.workspace.services.reasoner.turns[text] = (tool, arguments)
    return (await team.tell(who, text, where))[0]


def values(post):
    data = post.reply.data
    assert data["known"] == bool(data["values"])
    return data["values"]


def day(iso):
    return {"first": iso, "last": iso}


async def pressed(team, who, post, label):
    """Press the button whose label starts so, and give the reply."""
    [option] = [button.option for button in post.reply.buttons if button.label.startswith(label)]
    await team.press(who, post, option)
    return team.courier.posts[-1]


async def every_page(team, who, post):
    texts = [post.text]
    while "more" in post.options:
        post = await pressed(team, who, post, "More")
        texts.append(post.text)
    return "\n".join(texts)
