"""The table `game.drills`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any

from pydantic import Field, ValidationError, field_validator

from scrim.errors import UserError, suggestion
from scrim.games.rocket.drills import DRILLS
from scrim.games.rocket.drills.drill import LONGEST_SECONDS, SUCCESS, Drill, number_of
from scrim.games.rocket.rewards import TERMS
from scrim.games.rocket.starts.files import is_file
from scrim.settings import Number, Settings, Share, as_key, in_use, levels, value_at
from scrim.usercode.imports import reference_to, unpinned
from scrim.usercode.parts import Weighted, find, options_of, part_name, weight_of

MOST_DRILLS = 32


class DrillOptions(Settings):
    """What an entry's table may change of its drill."""

    difficulty: Share | None = None  # fixed, in place of the one that follows the bot
    seconds: Annotated[Number, Field(gt=0, le=LONGEST_SECONDS)] | None = None
    start: str | None = None  # a file of states
    rewards: dict[str, Weighted] = {}

    @field_validator("start")
    @classmethod
    def _a_file(cls, name: str | None) -> str | None:
        if name is not None and not is_file(name := name.strip()):
            raise ValueError(f"expected a file of states, ending in .npz or .npy, not {name!r:.80}")
        return name

    @field_validator("rewards")
    @classmethod
    def _known(cls, rewards: dict[str, Weighted]) -> dict[str, Weighted]:
        return {part_name(name, [SUCCESS, *TERMS]): entry for name, entry in rewards.items()}


def checked_drills(entries: Mapping[str, Weighted]) -> dict[str, Weighted]:
    """Those that are in use. It imports nothing, and raises ValueError."""
    entries = {
        name: {as_key(key): value for key, value in own.items()} if isinstance(own, dict) else own
        for name, own in entries.items()  # the keys under a "module:name" have kept their spelling
    }
    for name, entry in entries.items():
        part_name(name, DRILLS)
        options = _checked_options(name, options_of(entry))
        if options.start and options.difficulty is not None:
            raise ValueError(f"{name}: a file of states has no difficulty to set")
        if min(levels(weight_of(entry))) < 0:
            raise ValueError(f"{name}: a share cannot be negative")
    if len(set(map(number_of, entries))) < len(set(map(unpinned, entries))):
        raise ValueError("by a rare chance, two of these names have the same hash. Rename yours")
    shares = [weight_of(entry) for entry in entries.values()]
    for step in sorted({0, *(step for own in shares if isinstance(own, list) for step, _ in own)}):
        if (total := sum(value_at(own, step) for own in shares)) > 1 + 1e-9:
            when = f" at step {step}" * bool(step)
            raise ValueError(f"these are shares of all the steps, and add up to {total:g}{when}")
    return {name: entry for name, entry in entries.items() if in_use(weight_of(entry))}


def drill_options(entry: Weighted) -> DrillOptions:
    return DrillOptions.model_validate(options_of(entry))


def load_drill(name: str, entry: Weighted) -> Drill:
    """With the entry's seconds and rewards, and only the rewards that are in use."""
    drill, options = find(name, DRILLS), drill_options(entry)
    if not isinstance(drill, Drill):
        raise UserError(
            f"The drill {unpinned(name)} must be a scrim.rocket.Drill(...), "
            f"and is a {type(drill).__name__}."
        )
    if options.difficulty is not None and not drill.graded:
        raise UserError(f"The start of the drill {unpinned(name)} takes no difficulty to set.")
    named = {reference_to(k) if callable(k) else k: term for k, term in drill.rewards.items()}
    try:
        own = _checked_options(name, {"rewards": named}).rewards
    except ValueError as error:
        raise UserError(f"The drill {error}") from error
    rewards = {k: term for k, term in (own | options.rewards).items() if in_use(weight_of(term))}
    return replace(drill, seconds=options.seconds or drill.seconds, rewards=rewards)


def _checked_options(name: str, options: dict[str, Any]) -> DrillOptions:
    for key in options.keys() - DrillOptions.model_fields.keys():
        raise ValueError(f"{name} has no {key}. {suggestion(key, DrillOptions.model_fields)}")
    try:
        return DrillOptions.model_validate(options)
    except ValidationError as error:
        first = error.errors()[0]
        problem = first["msg"].removeprefix("Value error, ")
        raise ValueError(f"{unpinned(name)}, {first['loc'][0]}: {problem}") from error
