"""One person with two accounts holds one opinion."""

from dataclasses import replace


async def test_opinions_follow_a_link_and_its_undoing(team):
    async def link(**links):
        async with team.workspace.writing() as changes:
            for name, linked in links.items():
                person = team.workspace.directory.people[f"test:{name}"]
                changes.people[person.id] = replace(person, linked=linked)
        return team.values("Kelp", "assessment")

    await team.say("Ana", "Kelp | assessment | rough | against")
    await team.say("Anna", "Kelp | assessment | ready | for")
    assert await link() == ["ready", "rough"]
    assert await link(Ana=("test:Anna",), Anna=("test:Ana",)) == ["ready"]
    assert await link(Ana=(), Anna=()) == ["ready", "rough"]
