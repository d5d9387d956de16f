"""A small project for the tracking tests. The team's clock starts on Monday 2 March 2026."""

PLAN = (
    "Dario | manages | migration ;; migration | deadline | 2026-03-12",
    "Ben | owns | checkout ;; checkout | deadline | 2026-03-18",
    "checkout | depends on | migration",
    "Ana | owns | launch ;; launch | deadline | 2026-03-20 ;; launch | depends on | checkout",
)


async def plan(team):
    await team.say("Ana", " ;; ".join(PLAN))


async def secret(team, text):
    """Ana says it in a channel that she alone is in."""
    await team.channel("#leads", ["Ana"])
    await team.say("Ana", text, "#leads")
