"""What a sweep's results say: each variant's shares, and which differences are more than noise."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean, variance
from typing import Any

from scrim.players.share import Z_95, Share
from scrim.sweep.plan import OTHERS, STAGES, Plan
from scrim.sweep.variants import BASE

FIRST_CUT = 2  # the stage; an early lead is often lost again
MEAN = ""  # the column for the mean of the others; no opponent has this name
# Student's t for 95%, by degrees of freedom from 1. Beyond these it is near 1.96 + 2.5 / freedom.
T_95 = (12.71, 4.30, 3.18, 2.78, 2.57)


class Standings:
    def __init__(self, plan: Plan, records: Iterable[Mapping[str, Any]]) -> None:
        self._plan = plan
        # By stage, variant, opponent and seed; against the others there are several.
        self._shares = defaultdict[tuple[int, str, str, int], list[Share]](list)
        self._trained = defaultdict[tuple[int, str], dict[int, tuple[int, float]]](dict)
        for record in records:
            stage, variant, seed = record["stage"], record["variant"], record["seed"]
            value, low, high = record["share"]
            opponent = OTHERS if record["among_variants"] else record["opponent"]
            self._shares[stage, variant, opponent, seed].append(Share(value, low, high))
            if record["among_variants"]:
                reverse = Share(1 - value, 1 - high, 1 - low)
                self._shares[stage, record["opponent"], OTHERS, seed].append(reverse)
            for name, (steps, seconds) in record["trained"].items():
                self._trained[stage, name][seed] = steps, seconds

    def at(self, stage: int) -> dict[str, dict[str, Share]]:
        """For each variant that has been measured there: its shares, and their mean."""
        met = {opponent for at, _, opponent, _ in self._shares if at == stage}
        plan, opponents = self._plan, [o for o in self._plan.opponents(stage) if o in met]
        by_seed = {
            variant: {
                opponent: [_mean(self._shares[stage, variant, opponent, s]) for s in plan.seeds]
                for opponent in opponents
            }
            for variant in plan.variants
            if met
            and all((stage, variant, o, s) in self._shares for o in opponents for s in plan.seeds)
        }
        for own in by_seed.values():
            own[MEAN] = [_mean(shares) for shares in zip(*own.values(), strict=True)]
        return {
            variant: {
                column: _over_seeds(shares, [other[column] for other in by_seed.values()])
                for column, shares in own.items()
            }
            for variant, own in by_seed.items()
        }

    def losers(self, stage: int) -> list[str]:
        """Those clearly behind the leader. The base goes on, as the others are compared with it."""
        means = {variant: own[MEAN] for variant, own in self.at(stage).items()}
        if not (means and FIRST_CUT <= stage < STAGES):
            return []
        bar = max(share.low for share in means.values())
        return [name for name, share in means.items() if share.high < bar and name != BASE]

    def rows(self, endings: Mapping[str, str]) -> list[dict[str, Any]]:
        """Each variant as it last stood, the best first. `endings` say why some stopped early."""
        stages = {stage: self.at(stage) for stage in range(1, STAGES + 1)}
        rows = []
        for variant in self._plan.variants:
            history = [
                self._moment(stage, variant, table[variant])
                for stage, table in stages.items()
                if variant in table
            ]
            last: dict[str, Any] = history[-1] if history else {"stage": 0, "shares": {}}
            verdict = endings.get(variant) or _verdict(variant, stages.get(last["stage"], {}))
            rows.append({"variant": variant, "verdict": verdict, **last, "history": history})
        return sorted(rows, key=lambda row: (-row["stage"], -row.get("share", 0)))

    def _moment(self, stage: int, variant: str, shares: Mapping[str, Share]) -> dict[str, Any]:
        steps, seconds = map(fmean, zip(*self._trained[stage, variant].values(), strict=True))
        return {
            "stage": stage,
            "steps": round(steps),
            "seconds": round(seconds, 1),
            **shares[MEAN].json(),
            "shares": {name: shares[name].json() for name in shares if name != MEAN},
        }


def _verdict(variant: str, table: Mapping[str, Mapping[str, Share]]) -> str:
    if variant == BASE or not {variant, BASE} <= table.keys():
        return ""
    own, base = table[variant][MEAN], table[BASE][MEAN]
    if own.low > base.high:
        return "better than base"
    return "worse than base" if own.high < base.low else "within the noise"


def _mean(shares: Sequence[Share]) -> Share:
    """Of independent measurements, so their errors add in squares."""
    value, count = fmean(share.or_even for share in shares), len(shares)
    down = math.hypot(*(share.or_even - share.low for share in shares)) / count
    up = math.hypot(*(share.high - share.or_even for share in shares)) / count
    return Share(value, value - down, value + up)


def _over_seeds(shares: Sequence[Share], variants: Sequence[Sequence[Share]]) -> Share:
    """A variant's mean, whose interval is wider where seeds differ by more than points explain.

    A few seeds say little about their spread, so it is taken from all the variants together.
    """
    mean, freedom = _mean(shares), (len(shares) - 1) * len(variants)
    if not freedom:
        return mean
    spread = fmean(variance(share.or_even for share in own) for own in variants)
    t = T_95[freedom - 1] if freedom <= len(T_95) else Z_95 + 2.5 / freedom
    reach, value = t * math.sqrt(spread / len(shares)), mean.or_even
    return Share(value, max(min(mean.low, value - reach), 0), min(max(mean.high, value + reach), 1))
