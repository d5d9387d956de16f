"""Tell what a message addressed to the bot is, when its form doesn't."""

from typing import Annotated

from core.model.text import shorten
from core.reasoners.interface import CommandHint, Intent, Interpretation, Question
from core.reasoners.remote.prompts import framing
from core.reasoners.remote.prompts.framing import ANY_CASE, Shape, quoted
from core.reasoners.remote.server import Prompt

_MESSAGE_CHARACTERS = 2000
_MAX_TOKENS = 2000

_INSTRUCTIONS = f"""\
Someone has written to Cairn, a chat bot that remembers what it is told and answers from that \
memory. Say what their message is. It may be in any language, and its punctuation may be missing.

{framing.DATA_RULE} Only classify it.

- "question": it asks for something that may be remembered, in any form: a question, a bare topic \
such as a thing and one of its attributes, or a request to tell, list or name something.
- "statement": it tells the bot something, including notes to self and things not to forget. \
Choose this when in doubt between a statement and anything else, so that nothing is lost.
- "command": it plainly asks for just what one of the commands below does. Put that command in \
`command`, in its English form as listed, with the person's own names and words as its arguments. \
A request for a particular detail is a question, even if a command would show that detail too.
- "chatter": a greeting, thanks, a joke or a passing remark, with nothing to keep or answer.

Reply with JSON alone, such as {{"intent":"question"}}.

Commands:
"""


class _Reply(Shape):
    intent: Annotated[Intent, ANY_CASE]
    command: str = ""


def prompt(question: Question, commands: tuple[CommandHint, ...]) -> Prompt:
    listed = "\n".join(f"- `{command.usage}`: {command.summary}" for command in commands)
    data = framing.sections(message=[quoted(shorten(question.text, _MESSAGE_CHARACTERS))])
    return Prompt("interpret", _INSTRUCTIONS + listed, data, framing.schema_of(_Reply), _MAX_TOKENS)


def read(text: str) -> Interpretation:
    reply = framing.parse(_Reply, text)
    command = " ".join(reply.command.split()) if reply.intent is Intent.COMMAND else ""
    return Interpretation(reply.intent, command)
