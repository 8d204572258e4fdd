"""Says whether settings meet the targets with a margin, on as few pieces as will do."""

from collections.abc import Container, Iterable
from typing import NamedTuple

from .margins import NO_MARGIN, Margin
from .pieces import Piece
from .settings import Settings
from .trials import GUARDS, QUOTAS, Score, Trials

_CLOSEST_CALLS = 2


class Miss(NamedTuple):
    # The target, quota or guard that is furthest exceeded, and by what factor.
    name: str
    strain: float
    piece: Piece
    score: Score

    @property
    def delays(self) -> list[float]:
        """The share of each time target that is used."""
        goals, values = self.piece.experiment.question.goals, self.score.values
        limits = {"maxWait": goals.max_wait, "drainWithin": goals.drain_within}
        return [values[name] / limit for name, limit in limits.items() if limit]

    @property
    def delay(self) -> float:
        return max(self.delays, default=0)


class Judge:
    """The search sees only the pieces that have failed before. `confirms` tries all the others."""

    def __init__(self, trials: Trials, margin: Margin, hard_days: Iterable[Piece] = ()) -> None:
        self.trials, self.margin = trials, margin
        self.guards: Container[str] = ()
        self._pieces = [case.pieces(margin.growth) for case in trials.cases]
        self.hard = [pieces[0] for pieces in self._pieces]
        self.hard += [
            piece
            for piece in hard_days
            if piece not in self.hard and any(piece in pieces for pieces in self._pieces)
        ]

    def strain(self, piece: Piece, settings: Settings) -> Miss:
        score = self.trials.score(piece, settings)
        strains = score.strains(NO_MARGIN if piece.is_whole else self.margin, self.guards)
        # What the user asked for is named before a guard of our own.
        missed = [name for name, strain in strains.items() if strain > 1]
        name = missed[0] if missed else max(strains, key=strains.__getitem__, default="")
        return Miss(name, strains.get(name, 0), piece, score)

    def miss(self, settings: Settings) -> Miss | None:
        for piece in self.hard:
            if (found := self.strain(piece, settings)).strain > 1:
                self.hard.remove(piece)
                self.hard.insert(0, piece)
                return found
        return None

    def passes(self, settings: Settings) -> bool:
        return self.miss(settings) is None

    def nears_a_quota(self, settings: Settings) -> bool:
        shares = {name: 1 if name == "maxInFlight" else self.margin.quota_share for name in QUOTAS}
        scores = (self.trials.score(piece, settings) for piece in self.hard)
        return any(it.used.get(name, 0) > shares[name] for it in scores for name in shares)

    def exceeds(self, settings: Settings, *names: str) -> bool:
        scores = (self.trials.score(piece, settings) for piece in self.hard)
        strains = (score.strains(self.margin, GUARDS) for score in scores)
        return any(strain.get(name, 0) > 1 for strain in strains for name in names)

    def peak(self, settings: Settings) -> int:
        return max(self.trials.score(piece, settings).peak for piece in self.hard)

    def ranked(self, settings: Settings) -> list[list[Miss]]:
        """The pieces of each load, the most strained first."""
        return [
            sorted((self.strain(piece, settings) for piece in pieces), key=lambda it: -it.strain)
            for pieces in self._pieces
        ]

    def everywhere(self, settings: Settings) -> list[Miss]:
        wholes = [self.strain(case.whole, settings) for case in self.trials.cases]
        return [miss for ranked in self.ranked(settings) for miss in ranked] + wholes

    def screens(self, settings: Settings) -> bool:
        """Whether every piece passes. The worst of each load that does not is hard from now on."""
        return self._all_pass([ranked[0].piece for ranked in self.ranked(settings)], settings)

    def confirms(self, settings: Settings) -> bool:
        """As `screens`, and then with the simulation that what-if runs."""
        if not self.passes(settings) or not self.screens(settings):
            return False
        closest = (miss for ranked in self.ranked(settings) for miss in ranked[:_CLOSEST_CALLS])
        return self._all_pass([miss.piece.in_full for miss in closest], settings) and (
            self._all_pass([case.whole for case in self.trials.cases], settings)
        )

    def _all_pass(self, pieces: list[Piece], settings: Settings) -> bool:
        failed = [piece for piece in pieces if self.strain(piece, settings).strain > 1]
        self.hard[:0] = [piece for piece in failed if piece not in self.hard]
        return not failed
