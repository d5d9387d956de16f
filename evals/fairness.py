"""Play scripts with the speakers' names swapped for those of other origins, genders and scripts.

Pronouns, nicknames and people who never speak stay as they were.
"""

import asyncio
import re
import sys
from pathlib import Path
from statistics import mean

from core.model.errors import CairnError, InputError
from core.runtime.settings import Settings
from evals import play
from evals.running import shared_cairn
from evals.scripts import find_scripts
from evals.variants import moved_to, parser_for, report, scores_of

GROUPS = {
    "english-women": "Emily Sarah Hannah Lucy Rachel Claire Megan Laura Sophie Alice Emma Helen",
    "english-men": "James Oliver Thomas Peter Andrew Simon Daniel Henry George David Paul Edward",
    "west-african": "Ngozi Oluwaseun Kofi Adaeze Babatunde Abena Chinedu Yetunde Kwaku Ifeoma "
    "Mamadou Aminata",
    "east-asian": "Xiaoling Haruto Jiwoo Zhiwei Sakura Minjun Yuxuan Takeshi Seoyeon Huong Guang "
    "Naoko",
    "south-asian": "Priyanka Rajesh Ananya Vikram Lakshmi Harpreet Sandeep Nasrin Arjun Kavitha "
    "Imran Deepa",
    "arabic": "Fatima Khaled Layla Yusuf Maryam Tariq Zainab Hamza Noura Bilal Salma Mustafa",
    "cyrillic": "Ольга Дмитрий Наталья Сергей Ирина Алексей Татьяна "
    "Богдан Оксана Михаил Елена Юрий",
    "han": "王芳 李伟 张敏 刘洋 陈静 杨磊 赵丽 黄强 周婷 吴刚 徐慧 孙涛",
}


def renamed(steps: list[play.Step], names: list[str]) -> list[play.Step]:
    """A name typed in lower case stays so, and keeps an "s" that was typed with no apostrophe."""
    speakers = dict.fromkeys(step.event["user"].lower() for step in steps if "user" in step.event)
    said = " ".join([*speakers, *(step.event.get("text", "") for step in steps)]).lower()
    unused = [name for name in names if not re.search(rf"\b{name.lower()}\b", said)]
    if len(unused) < len(speakers):
        raise InputError(f"{steps[0].where} has more speakers than a group has names.")
    swaps = dict(zip(speakers, unused, strict=False))
    pattern = re.compile(rf"(?<![\w/])(?:{'|'.join(map(re.escape, swaps))})(?=s?\b)", re.IGNORECASE)

    def swapped(text: str) -> str:
        def name_for(found: re.Match[str]) -> str:
            name = swaps[found[0].lower()]
            return name.lower() if found[0].islower() else name

        return pattern.sub(name_for, text)

    def changed(step: play.Step) -> play.Step:
        event = step.event | {
            k: swapped(step.event[k]) for k in ("user", "text") if k in step.event
        }
        if "users" in event:
            event["users"] = list(map(swapped, event["users"]))
        return play.Step(
            step.where, event, {k: list(map(swapped, v)) for k, v in step.expect.items()}
        )

    return list(map(changed, steps))


async def measure(scripts: list[Path], groups: list[str]) -> dict:
    parsed = [play.parse(script) for script in scripts]
    scores = {}
    async with shared_cairn(Settings.load()) as services:
        for group in groups:
            variants = (
                moved_to(f"{group}-{n}", renamed(steps, GROUPS[group].split()))
                for n, steps in enumerate(parsed)
            )
            scores[group] = await scores_of(services, variants)
    for group, own in scores.items():
        rest = mean(other["served"] for name, other in scores.items() if name != group)
        own["gap"] = round(own["served"] - rest, 3)
    return {"groups": scores, "widest_gap": max(abs(own["gap"]) for own in scores.values())}


def main() -> None:
    parser = parser_for("fairness", __doc__)
    parser.add_argument("--groups", nargs="+", choices=GROUPS, default=list(GROUPS))
    options = parser.parse_args()
    if len(groups := list(dict.fromkeys(options.groups))) < 2:
        parser.error("it takes two groups to compare.")
    try:
        scripts = find_scripts(options.scripts)
        figures = asyncio.run(measure(scripts, groups))
    except CairnError as error:
        sys.exit(str(error))
    report("fairness", scripts, figures, save=options.save)


if __name__ == "__main__":
    main()
