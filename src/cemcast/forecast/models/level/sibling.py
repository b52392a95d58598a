"""Another product that moves with this one, as two cements from one clinker do.

Its residuals from a plain backbone of its own are brought to this product's strength, and join this
product's neighbours. The *coupling* is the correlation between the two products' levels.
"""

from dataclasses import dataclass, replace

import numpy as np

from cemcast.forecast.models.arrays import Beyond, SampleArrays, StrengthResults
from cemcast.forecast.models.backbone import Backbone
from cemcast.forecast.models.layout import ColumnLayout
from cemcast.forecast.models.level.kernel import Kernel

OFF_GRADE = (
    1.0  # standard deviations past the clipping; such a sample tells of its mill, not the clinker
)
# Days of its samples to read. A product that is sampled on most days knows its slower level itself.
SHORT, LONG = 56, 148


@dataclass(frozen=True)
class Sibling:
    """The other product's name, columns and backbone, and how closely the two move together."""

    product: str
    layout: ColumnLayout
    backbone: Backbone
    scale: np.ndarray  # at each of our ages, our mean strength over its; NaN where one lacks it
    spread: np.ndarray  # of its residuals at our ages, once scaled
    lookback: int
    coupling: float

    @classmethod
    def of(
        cls,
        product: str,
        theirs: ColumnLayout,
        backbone: Backbone,
        samples: SampleArrays,
        own: Backbone,
    ) -> Sibling:
        """One that is not coupled yet to our `samples` and their `own` backbone."""
        ours, latest = samples.layout, np.unique(samples.day[samples.day > samples.day[-1] - LONG])
        mean, spread = (
            np.array(
                [dict(zip(theirs.ages, by_age, strict=True)).get(a, np.nan) for a in ours.ages]
            )
            for by_age in (backbone.mean, backbone.spread)
        )
        scale = own.mean / mean
        return cls(
            product,
            theirs,
            backbone,
            scale,
            np.nan_to_num(spread * scale),
            LONG if len(latest) < LONG / 2 else SHORT,
            0.0,
        )

    def joined(self, kernel: Kernel, own: Backbone) -> Kernel:
        """Our kernel with the sibling in it. Whatever more it varies is taken for scatter."""
        more = (self.spread**2 - own.spread**2).clip(0)
        return replace(
            kernel, coupling=self.coupling, sibling_scatter=more, sibling_lookback=self.lookback
        )

    def residuals(
        self, samples: SampleArrays, own: Backbone, since: float, until: float
    ) -> StrengthResults:
        """Its results that were known by a day, as neighbours of our `samples`."""
        assert samples.sibling is not None
        ours, backbone = samples.layout, self.backbone
        position = np.array(
            [ours.ages.index(a) if a in ours.ages else -1 for a in self.layout.ages]
        )
        results = samples.sibling.results(since, until)
        shared = (position[results.age] >= 0) & ~np.isnan(self.scale[position[results.age]])
        ordinary = backbone.scaler.clipped_by(results.inputs).max(axis=1, initial=0) < OFF_GRADE
        results = backbone.scaled(results[shared & ordinary])
        age, count = position[results.age], len(results.age)
        return replace(
            results,
            age=age,
            value=backbone.clip_residual(backbone.residual(results), results.age) * self.scale[age],
            inputs=np.zeros((count, own.slopes.shape[1])),
            beyond=Beyond.nothing(count, ours),
            of_sibling=np.ones(count, dtype=bool),
        )
