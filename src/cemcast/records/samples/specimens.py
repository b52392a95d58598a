"""A test's result from its specimens, whether they stand side by side or one below the other."""

import numpy as np
import pandas as pd

from cemcast.records.columns import strength_ages
from cemcast.records.findings import RowProblems

CUBE_RANGE, PAIR_RANGE = 0.087, 0.076  # of the mean, for three cubes and for the two that remain
PRISM_GAP = 0.10  # from the mean, for any other number of specimens
MIN_PAIRS = 3  # fewer tests that stand twice may all be corrections


def mean_of(specimens: pd.Series, column: str) -> tuple[pd.Series, list[RowProblems]]:
    """Each set's mean and the log, from its specimens under the set's row number.

    Three specimens go by ASTM C109, and any other number by EN 196-1. A void set gives no value.
    """
    # Of two that are equally far out, the stronger is dropped.
    ordered = specimens.dropna().sort_values(ascending=False)
    table = pd.DataFrame({"row": ordered.index, "value": ordered.to_numpy()})
    whole = _spreads(table)
    are_cubes = whole["count"] == 3
    is_wide = (whole["range"] > CUBE_RANGE).where(are_cubes, whole["gap"] > PRISM_GAP)
    dropped = whole["farthest"][is_wide]
    rest = _spreads(table.drop(dropped))
    is_still_wide = (rest["range"] > PAIR_RANGE).where(are_cubes, rest["gap"] > PRISM_GAP)
    is_void = is_wide & (is_still_wide | (rest["count"] < 2))
    noted = table[table["row"].isin(dropped.index)].iloc[::-1]
    listed = noted["value"].map("{:.4g}".format).groupby(noted["row"]).agg(", ".join)
    void, kept = listed.index[is_void[listed.index]], listed.index[~is_void[listed.index]]
    odd = pd.Series(table["value"][dropped].to_numpy(), dropped.index)
    log = [
        RowProblems(void, "the specimens lie too far apart, so the test is void", column, listed),
        RowProblems(kept, "far from the other specimens, so left out of their mean", column, odd),
    ]
    return rest["mean"].round(6).mask(is_void), log


def _spreads(table: pd.DataFrame) -> pd.DataFrame:
    """For each set its size, mean and farthest specimen, and its spreads as shares of the mean."""
    sets = table.groupby("row")["value"]
    gaps = (table["value"] / sets.transform("mean") - 1).abs().round(9).groupby(table["row"])
    spreads = pd.DataFrame({"count": sets.count(), "mean": sets.mean(), "gap": gaps.max()})
    spreads["range"] = ((sets.max() - sets.min()) / spreads["mean"]).round(9)
    return spreads.assign(farthest=gaps.idxmax())


def samples_of(rows: pd.DataFrame, files: pd.Series) -> pd.Series:
    """A number for each row's sample, as far as its specimens can be told to belong together.

    Without sample numbers, a specimen's number that comes again starts the day's next sample.
    """
    names = ["sampled_at", "product", "sample_id", "mill", "test", "replicate"]
    named = rows.reindex(columns=names)
    is_numbered = named["sample_id"].notna()
    if "sampled_at" in rows:
        times = rows["sampled_at"]
        named["sampled_at"] = times.mask(is_numbered, times.dt.normalize())
    named = named.assign(file=files, mill=named["mill"].mask(is_numbered))
    turn = named.groupby(list(named), dropna=False, sort=False).cumcount().mask(is_numbered, 0)
    keys = named.drop(columns=["test", "replicate"]).assign(turn=turn)
    return keys.groupby(list(keys), dropna=False, sort=False).ngroup()


def with_means(
    rows: pd.DataFrame, samples: pd.Series, files: pd.Series
) -> tuple[pd.DataFrame, list[RowProblems]]:
    """Rows of strengths, with those that are the specimens of one test merged into their last."""
    tests = samples.groupby([samples, rows.get("test", samples)]).ngroup()
    size = tests.groupby(tests).transform("size")
    if "replicate" in rows:
        are_specimens = size > 1
    else:
        is_first = ~tests.duplicated()
        habit = pd.DataFrame({"tests": is_first, "repeated": is_first & (size > 1)})
        habit = habit.groupby([files, rows.get("product", files)], dropna=False).transform("sum")
        is_usual = habit["repeated"] >= np.maximum(MIN_PAIRS, habit["tests"] / 2)
        are_specimens = (size > 2) | ((size == 2) & is_usual)
    if not are_specimens.any():
        return rows, []
    own = rows[are_specimens]
    last = own.index.to_series().groupby(tests[are_specimens]).transform("last")
    merged, log = own.groupby(last).last(), []
    for column in strength_ages(own):
        tested = own[own[column].notna()].assign(last=last)
        if "replicate" in own:  # a specimen that stands twice was corrected
            is_old = tested.duplicated(["last", "replicate"], keep="last")
            tested = tested[~is_old | tested["replicate"].isna()]
        merged[column], problems = mean_of(tested[column].set_axis(tested["last"]), column)
        log += problems
    return pd.concat([rows[~are_specimens], merged]).sort_index(), log
