"""Print what the local extractor learns from IRC logs or dialogue scripts, to be judged.

python -m evals.extraction.meetings ../shared/data/irc/ubuntu-meeting.1.ascii.txt
"""

import re
import sys
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from core.model.records import Message
from core.reasoners.local.extraction import LocalExtractor
from evals.extraction.score import Replay, describe, messages

_LINE = re.compile(r"(\S+) (\S+) \[(\d\d:\d\d)\] <(\S+)> (.+)")


def irc_messages(path: Path) -> Iterator[Message]:
    for number, line in enumerate(path.read_text("utf-8").splitlines(), 1):
        if match := _LINE.fullmatch(line.strip()):
            channel, day, clock, nick, text = match.groups()
            at = datetime.fromisoformat(f"{day}T{clock}Z").timestamp()
            yield Message(f"{path.name}:{number}", channel, nick, nick, at, text)


def main() -> None:
    extractor = LocalExtractor()
    for path in map(Path, sys.argv[1:]):
        replay = Replay(extractor)
        is_script = path.suffix == ".chat"
        for message in (m for _, m in messages(path)) if is_script else irc_messages(path):
            if learned := [*map(describe, replay.hear(message)), *replay.readings]:
                print(
                    f"{message.id} <{message.author_name}> {message.text}", *learned, sep="\n    "
                )


if __name__ == "__main__":
    main()
