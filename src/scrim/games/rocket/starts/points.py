"""The starts that points are played from."""

from pathlib import Path

import numpy as np

from scrim.arrays import Floats, Ints
from scrim.errors import UserError, suggestion
from scrim.games.rocket.starts import STARTS
from scrim.games.rocket.starts.files import FileStart, is_file, read_states
from scrim.games.rocket.starts.kickoff import varied_kickoff
from scrim.games.rocket.starts.sampler import StartSampler, ready
from scrim.games.rocket.state import CARS_AT, State
from scrim.usercode.imports import is_reference

BANK = Path(__file__).parent / "open"  # `scripts/open_play.py` makes it


def point_starts(name: str, teams: Ints, count: int, rng: np.random.Generator) -> Floats:
    """`count` state rows. The bank and a file repeat a state only once all have been used."""
    state, word = State.blank(count, teams), name.lower()
    if is_file(name):
        FileStart(name, teams)(state, rng, repeats=False)
    elif word == "open":
        open_play(state, rng)
    elif word == "kickoff":
        varied_kickoff(state, rng)
    elif word in STARTS or is_reference(name):
        return StartSampler({word if word in STARTS else name: 1.0}, teams, rng).sample(count, 0)
    else:
        raise UserError(
            f"There are no starts named {name}. A file of starts ends in .npz or .npy. "
            f"{suggestion(name, ['open', *STARTS])}"
        )
    return ready(state)


def open_play(state: State, rng: np.random.Generator) -> None:
    """The middle of a game between strong bots. An uneven mode leaves some of the cars out."""
    blue, orange = np.bincount(state.teams, minlength=2)
    size = max(blue, orange)
    bank = read_states(BANK / f"{size}v{size}.npz")
    drawn = bank.take(np.resize(rng.permutation(len(bank)), len(state)))
    state.data[:, :CARS_AT] = drawn.data[:, :CARS_AT]
    state.cars.data[:] = drawn.cars.data[:, np.r_[:blue, size : size + orange]]
