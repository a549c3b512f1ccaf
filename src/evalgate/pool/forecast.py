"""How many cases and labels a rule will probably take on a pool. These are estimates, and decide nothing."""

import math

import numpy as np
from msgspec import Struct

from evalgate.pool.losses import LossTable
from evalgate.stats.arrays import Floats
from evalgate.stats.betting import ANCHOR_SHARE, FIXED_STAKES

# The normal quantile for an 80% chance.
_LUCK = 0.84
# What is lost, in the logarithm of the wealth, by sharing it among bettors of whom only some stake well.
_SHARING = 0.4
# The stakes that are tried, as multiples of the one that the variance suggests.
_STAKE_FACTORS = np.array([0.25, 0.5, 0.7, 1, 1.4, 2, 3, 4])
# A few labels say little about who is better, so they stand beside this many on which the judges are even.
_EVEN_LABELS = 20
# The further cases that are worth running to spare a person a sitting, and each label in it.
_CASES_FOR_A_SITTING = 1000
_CASES_FOR_A_LABEL = 50


class Rates(Struct, frozen=True, kw_only=True):
    """How two judges compare, for each case of a slice."""

    # The share of the cases on which they differ.
    differing: float
    # The candidate's loss: its mean, the standard error of that, and its mean square.
    loss: float
    loss_error: float
    square: float
    # Its mean if no case had a label.
    unlabelled_loss: float
    # How much of it judge errors leave open.
    open_loss: float
    counted_share: float


def observed_rates(seen: list[tuple[LossTable, Floats]], counted_share: float, has_anchors: bool) -> Rates:
    """From any number of tables of losses, each with its labels. The latest cases tell best how often judges break."""
    cases = differing = labelled = 0
    loss = square = unlabelled_loss = open_loss = 0.0
    for table, labels in seen:
        if not len(labels):
            continue
        highest, lowest, counts = table.at(labels)
        is_telling = table.differs & ~np.isnan(labels)
        middle = ((highest + lowest) / 2 * counts)[is_telling]
        cases += len(labels)
        differing += int(table.differs.sum())
        labelled += len(middle)
        loss += float(middle.sum())
        square += float((middle**2).sum())
        unlabelled_loss += float(table.worst.sum())
        open_loss = float((table.highest - table.lowest).mean()) * counted_share
    share = (differing + 0.5) / (cases + 1)
    even_square = 0.5 if has_anchors else 1.0
    evidence = labelled + _EVEN_LABELS
    mean_square = (square + _EVEN_LABELS * even_square) / evidence
    return Rates(
        differing=share,
        loss=share * loss / evidence,
        loss_error=share * math.sqrt(mean_square / evidence),
        square=share * mean_square,
        unlabelled_loss=(unlabelled_loss + 0.5) / (cases + 1),
        open_loss=open_loss,
        counted_share=counted_share,
    )


def supposed_rates(differing: float, gain: float, counted_share: float, has_anchors: bool) -> Rates:
    square = differing * (0.5 if has_anchors else 1.0)
    return Rates(
        differing=differing,
        loss=-gain,
        loss_error=0.0,
        square=square,
        unlabelled_loss=differing,
        open_loss=0.0,
        counted_share=counted_share,
    )


class Outlook(Struct, frozen=True, kw_only=True):
    """One rule's prospects. Each method takes the factor by which a wealth has still to grow."""

    rates: Rates
    margin: float
    has_anchors: bool
    largest_unit: float

    @property
    def labels_per_case(self) -> float:
        if self.has_anchors and self.margin != 0:
            return self.rates.differing + (1 - self.rates.differing) * ANCHOR_SHARE
        return self.rates.differing

    def cases_with_labels(self, to_meet: float, to_fail: float) -> float | None:
        """Until the likelier outcome. None where judge errors leave so much open that no label would help."""
        rates = self.rates
        room = self.margin * rates.counted_share - rates.loss
        gap = abs(room) - rates.open_loss / 2
        if gap <= 0 and rates.open_loss / 2 > rates.loss_error:
            return None
        # A candidate that seems to sit on the limit is probably some way off it.
        gap = max(gap, rates.loss_error, 1e-9)
        chances, excess = self._outcomes()
        if room >= 0:
            return _cases_to_grow(to_meet, gap, chances, excess, self._worst_unit(self.margin))
        return _cases_to_grow(to_fail, gap, chances, -excess, self._worst_unit(-self.margin))

    @property
    def _anchor_share(self) -> float:
        return ANCHOR_SHARE if self.has_anchors else 1.0

    def _worst_unit(self, margin: float) -> float:
        return self.largest_unit * max(1 - margin, -margin / self._anchor_share, 1e-9)

    def _outcomes(self) -> tuple[Floats, Floats]:
        """The chance of each thing that a case can bring, and by how much it then exceeds the margin."""
        rates, margin = self.rates, self.margin
        lost, won = max(rates.square + rates.loss, 0) / 2, max(rates.square - rates.loss, 0) / 2
        agreed = max(rates.counted_share - lost - won, 0) * self._anchor_share
        uncounted = max(1 - lost - won - agreed, 0)
        chances = np.array([lost, won, agreed, uncounted])
        return chances / chances.sum(), np.array([1 - margin, -1 - margin, -margin / self._anchor_share, 0.0])

    def cases_without_labels(self, to_meet: float) -> float | None:
        """Judges that differ less often than the margin allows meet it even if the candidate is wrong every time."""
        gap = self.margin - self.rates.unlabelled_loss
        if self.has_anchors or gap <= 0:
            return None
        chances = np.array([self.rates.differing, 1 - self.rates.differing])
        excess = np.array([1 - self.margin, -self.margin])
        return _cases_to_grow(to_meet, gap, chances, excess, self._worst_unit(self.margin))


def spares_labels(further_cases: float, labels: int) -> bool:
    """Whether it is better to run that many more cases than to ask for those labels."""
    return further_cases <= _CASES_FOR_A_SITTING + _CASES_FOR_A_LABEL * labels


def _cases_to_grow(factor: float, gap: float, chances: Floats, excess: Floats, worst_unit: float) -> float:
    """The wealth's logarithm is about a random walk. This solves drift * n - luck * spread * sqrt(n) = distance.

    Each outcome's logarithm is taken as it is. A variance alone would count an anchor's rare, large win as a risk.
    """
    excess = excess - chances @ excess - gap
    highest_stake = max(FIXED_STAKES) / max(worst_unit, excess.max())
    cautious_stake = min(gap / (chances @ excess**2), highest_stake)
    stakes = np.minimum(cautious_stake * _STAKE_FACTORS, highest_stake)
    steps = np.log1p(-np.outer(stakes, excess))
    best_steps = steps[np.argmax(steps @ chances)]
    drift = float(chances @ best_steps)
    spread = _LUCK * math.sqrt(chances @ (best_steps - drift) ** 2)
    distance = max(math.log(factor), 0.0) + _SHARING
    root = (spread + math.sqrt(spread**2 + 4 * drift * distance)) / (2 * drift)
    return root**2
