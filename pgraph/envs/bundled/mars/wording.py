"""A world's true rules in words, from its settings and the way in which Mars's engine reads them."""

from collections.abc import Iterator, Mapping
from typing import Any

Settings = Mapping[str, Any]


def rules_in_words(world: Settings) -> str:
    sections = {"Terrain": _terrain, "Collecting": _collecting, "Placing and making": _making, "Creatures": _creatures}
    return "\n\n".join("\n- ".join([title, *lines(world)]) for title, lines in sections.items())


def _terrain(world: Settings) -> Iterator[str]:
    named, beside = world["name2name"], world["terrain_neighbour"]
    yield f"The player starts on {named[beside['player']]}."
    yield from (f"{named[thing]} lies among {named[ground]}." for thing, ground in beside.items() if thing != "player")
    yield f"These can be entered: {', '.join(world['walkable'])}."
    for creature, ground in {"cow": named[beside["tree"]], "skeleton": named["path"]}.items():
        if ground not in world["walkable"]:
            yield f"{ground} can be entered too, once any {creature} has tried to move."
    for ground, effect in world["walkable_effect"].items():
        if effect["dieable"]:
            yield f"A move that ends on {ground} kills."
        elif effect["walk_health"]:
            yield f"A move that ends on {ground} gives {_changes(health=effect['walk_health'])}."


def _collecting(world: Settings) -> Iterator[str]:
    for block, rule in world["collect"].items():
        chances = (rule["leaves"]["object"] or {}).items()
        left = rule["leaves"]["material"] + "".join(
            f", and a {name} {chance:.0%} of the time" for name, chance in chances
        )
        yield f"{block} needs {_amounts(rule['require'])}, gives {_amounts(rule['receive'])}, and leaves {left}."
        if drink := world["drink"].get(block):
            more = _changes(drink=drink["inc_drink_func"], food=drink["inc_food_func"], health=drink["inc_damage_func"])
            yield f"{block} also gives {more}."


def _making(world: Settings) -> Iterator[str]:
    for thing, rule in world["place"].items():
        yield f"Placing {thing} uses {_amounts(rule['uses'])}, on {', '.join(rule['where'])}."
    for tool, rule in world["make"].items():
        yield f"Making {tool} uses {_amounts(rule['uses'])}, beside a {' and a '.join(rule['nearby'])}."


def _creatures(world: Settings) -> Iterator[str]:
    for name, rule in world["npc_objects"].items():
        is_plant = name == "plant"
        food, drink, health, blow = (4, 2, 1, 1) if is_plant else (6, 1, 2, 2)
        walk = "follows the player" if rule["closable"] else "wanders" if rule["can_walk"] else "stays where it is"
        traits = [
            f"shoots arrows that give {_changes(health=2 * rule['arrow_damage_func'])}" if rule["arrowable"] else walk
        ]
        if rule["attackable"] and rule["closable_health_damage_func"]:
            traits.append(f"gives {_changes(health=blow * rule['closable_health_damage_func'])} to a player beside it")
        if rule["eatable"] or is_plant:
            meal = _changes(
                food=food * rule["inc_food_func"],
                drink=drink * rule["inc_thirst_func"],
                health=health * rule["eat_health_damage_func"],
            )
            traits.append(f"gives {meal} when {'eaten' if is_plant else 'killed'}")
        yield f"A {'ripe plant' if is_plant else name} {'; '.join(traits)}."


def _amounts(amounts: Settings) -> str:
    def words(name: str, amount: Any) -> str:
        if isinstance(amount, dict):
            return f"{amount['amount']} {name} ({amount.get('probability', 1):.0%} of the time)"
        return f"{amount} {name}"

    return ", ".join(words(*each) for each in amounts.items()) or "nothing"


def _changes(**changes: int) -> str:
    return ", ".join(f"{change:+} {name}" for name, change in changes.items() if change) or "nothing"
