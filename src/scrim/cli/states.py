"""`scrim states`"""

import contextlib
import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from scrim.cli.common import games_bar, require_room, warn
from scrim.errors import UserError, printable

if TYPE_CHECKING:
    from scrim.arrays import Floats

MAX_BYTES = 2 << 30  # of states; writing them takes twice that in memory
MOST_PROCESSES, REPLAYS_EACH = 4, 8  # a process needs up to 1 GB, and seconds to start


def states(
    sources: Annotated[
        list[Path], Argument(metavar="FILES_OR_FOLDERS...", help="The game's .replay files.")
    ],
    out: Annotated[Path, Option(metavar="FILE", help="An .npz that game.starts can name.")],
    mode: Annotated[
        list[str] | None, Option(help="Keep only this mode, such as 2v2. May be repeated.")
    ] = None,
    min_height: Annotated[float, Option(metavar="UU", help="Of the ball.")] = 0.0,
    max_height: Annotated[float, Option(metavar="UU", help="Of the ball.")] = math.inf,
    every: Annotated[float, Option(metavar="S", help="Seconds of play between states.")] = 0.5,
) -> None:
    """Turn replays of real matches into start states."""
    import numpy as np

    from scrim.extras import require
    from scrim.games.rocket.modes import MAX_TEAM_SIZE, teams_of
    from scrim.games.rocket.starts.files import save_states
    from scrim.games.rocket.state import State
    from scrim.settings import chosen

    if not min_height <= max_height:
        raise UserError(f"--min-height, {min_height:g}, is not below --max-height, {max_height:g}.")
    if not 0 < every <= 3600:
        raise UserError(f"--every must be above 0 and at most 3600 seconds, not {every:g}.")
    even = [f"{size}v{size}" for size in range(1, MAX_TEAM_SIZE + 1)]
    modes = [chosen("--mode", own, even) for own in mode or ()]
    require_room([out := out.expanduser()], [".npz"])
    files = _replay_files(sources)
    require("subtr_actor", "replays")
    found = _read_all(files, _Filter(modes, min_height, max_height, every))
    if not found:
        raise UserError("No replay gave any states, so nothing was written.")
    save_states(out, *(State(np.concatenate(found[m]), teams_of(m)) for m in sorted(found)))
    for own, parts in sorted(found.items()):
        replays = f"{len(parts):,} replay{'s' * (len(parts) > 1)}"
        print(f"{own}: {sum(map(len, parts)):,} states from {replays}")
    print(printable(f"Wrote {out}, {out.stat().st_size / 1e6:,.2f} MB."))
    if lacking := [own for own in modes if own not in found]:
        warn(f"It has no states of {' or '.join(lacking)}.")


@dataclass(frozen=True)
class _Filter:
    modes: Sequence[str]  # all, if there are none
    lowest: float
    highest: float
    every: float

    def read(self, path: Path, advance: Callable[[int], None]) -> "tuple[str, Floats] | str":
        """A replay's mode and the rows to keep, or why it is skipped."""
        import numpy as np

        from scrim.games.rocket.replay import read_replay

        try:
            mode, state, seconds = read_replay(path, self.modes)
        except UserError as error:
            return str(error)
        height = state.ball.position[:, 2]
        if not (wanted := (self.lowest <= height) & (height <= self.highest)).any():
            return "its ball is never at that height"
        firsts = np.unique(seconds[wanted] // self.every, return_index=True)[1]
        return mode, state.data[wanted][firsts]


def _replay_files(sources: Sequence[Path]) -> list[Path]:
    files: dict[Path, Path] = {}
    for source in map(Path.expanduser, sources):
        if source.is_file():
            found = [source]
        else:  # Windows leaves a pattern such as *.replay to the program
            paths = source.rglob("*") if source.is_dir() else source.parent.glob(source.name)
            found = sorted(p for p in paths if p.suffix.lower() == ".replay" and p.is_file())
        if not found:
            raise UserError(f"There is no .replay file at or in {source}.")
        files |= {file.resolve(): file for file in found}
    return list(files.values())


def _read_all(files: Sequence[Path], wanted: _Filter) -> "dict[str, list[Floats]]":
    """Each mode's rows, replay by replay. What was read before a Ctrl-C is kept."""
    from scrim.callbacks.controls import listening
    from scrim.hardware.machine import cores
    from scrim.workers.jobs import JobRunner, Stopped

    def heed(_: int) -> None:
        controls.poll()
        if controls.quit or size > MAX_BYTES:
            why = "" if controls.quit else f", at the limit of {MAX_BYTES >> 30} GB of states"
            warn(f"Stopped after {done:,} of {len(files):,} replays{why}.")
            raise Stopped

    processes = min(cores(), MOST_PROCESSES, len(files) // REPLAYS_EACH)
    jobs, kept, done, size = [partial(wanted.read, file) for file in files], {}, 0, 0
    with (
        listening() as controls,
        contextlib.suppress(Stopped),
        JobRunner(processes * (processes > 1), 600, warn) as runner,
        games_bar(len(files), "Reading") as advance,
    ):
        for done, (index, result) in enumerate(runner.run(jobs, heed), 1):
            if isinstance(result, str):
                warn(f"Skipped {files[index]}: {result}.")
            else:
                kept[index], size = result, size + result[1].nbytes
            advance(1)
            if done < len(files):
                heed(0)
    found = defaultdict[str, list["Floats"]](list)
    for _, (mode, rows) in sorted(kept.items()):  # whichever process was the quickest
        found[mode].append(rows)
    return found
