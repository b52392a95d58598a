"""Cells for the lab to check. Of these, only the slips are kept out of forecasts."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from cemcast.records.checks.scatter import robust_sd
from cemcast.records.checks.screening import SPREADS, Slips, find_slips, first_slips, without_slips
from cemcast.records.columns import ORDER, strength_age, strength_ages, value_columns
from cemcast.records.findings import findings, gather
from cemcast.records.moduli import oxides_of
from cemcast.records.quantities import in_order
from cemcast.records.repeats import pair_repeats
from cemcast.settings import Settings

MAIN_OXIDES = ["cao", "sio2", "al2o3", "fe2o3"]
ANALYSIS = [*MAIN_OXIDES, "mgo", "so3", "na2o", "k2o"]
MIN_HISTORY = 8  # samples that say what is usual for a product
MAX_COPIED_SHARE = 0.25  # above it, the lab shares analyses on purpose


def find_suspects(records: pd.DataFrame, settings: Settings) -> pd.DataFrame:
    """Slips, odd oxide totals, strengths that don't fit, copies and doubled samples."""
    records = records.sort_values(ORDER, ignore_index=True)
    slips = list(find_slips(records, settings.delays))
    samples = records.drop(pair_repeats(records).index).reset_index(drop=True)
    log = [*_slips(records, slips, ", so not used"), *_copies(samples)]
    for _, own in without_slips(records, slips, settings.delays).groupby("product"):
        log += [*_odd_totals(own), *_misfit_strengths(own), *_slips(own, [*first_slips(own)])]
    return gather(log)


def _slips(records: pd.DataFrame, found: list[Slips], fate: str = "") -> Iterator[pd.DataFrame]:
    for slips in found:
        oxides = [other.rows for other in found if other.column in oxides_of(slips.column)]
        own = ~np.isin(slips.rows, np.concatenate([*oxides, []]))  # not a modulus of a listed oxide
        samples, usual = records.iloc[slips.rows[own]], slips.usual[own]
        values = samples[slips.column]
        tenfold = np.abs(np.abs(np.log10(values / usual)) - 1) < 0.15
        endings = np.where(tenfold, f" (a slipped decimal point?){fate}", fate)
        problems = map("far from the usual {:.3g}{}".format, usual, endings, strict=True)
        yield findings(samples, problems, slips.column, values)


def _odd_totals(own: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """Analyses whose oxides add up to an unusual total for this product."""
    if not set(MAIN_OXIDES) <= set(own.columns):
        return
    oxides = own.reindex(columns=[*ANALYSIS, "loi"]).dropna(subset=MAIN_OXIDES)
    total = oxides.fillna(oxides.median()).sum(axis=1)
    if len(total) >= MIN_HISTORY:
        usual = _usual(total)
        odd = (total - usual).abs() > max(2.0, SPREADS * robust_sd(total - usual))
    else:
        usual = pd.Series(99.0, total.index)
        odd = (total > 103) | ((total < 94) & oxides[["loi", "so3", "mgo"]].notna().all(axis=1))
    problems = [f"the oxides add up to an odd total; about {u:.1f}% is usual" for u in usual[odd]]
    yield findings(own.loc[total.index[odd]], problems, "oxide total", total[odd].round(1))


def _misfit_strengths(own: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """A strength that is high or low when the sample's others are not, or that falls with age."""
    ages = [column for column in in_order(strength_ages(own)) if own[column].count()]
    strengths = own[ages][own[ages].count(axis=1) > 1]
    if strengths.empty:
        return
    excess = np.log(strengths / own[ages].apply(_usual).loc[strengths.index])
    farthest = excess.abs().fillna(-1).idxmax(axis=1)
    fell = (strengths < 0.95 * strengths.cummax(axis=1)).any(axis=1)
    for column in ages:
        gap = excess[column] - excess.drop(columns=column).mean(axis=1)
        limit = SPREADS * max(robust_sd(gap.dropna()), 0.035)
        apart = (gap.abs() > limit) & (gap.count() >= MIN_HISTORY)
        samples = own.loc[strengths.index[(apart | fell) & (farthest == column)]]
        problem = "doesn't fit this sample's other strengths; it is used as it stands"
        yield findings(samples, problem, column, samples[column])


def _usual(values: pd.Series) -> pd.Series:
    """The median of the results around each one."""
    around = values.dropna().rolling(21, center=True, min_periods=1).median()
    return around.reindex(values.index)


def doubled_samples(records: pd.DataFrame) -> pd.Series:
    """By the index of each sample that repeats an earlier one under another name, that one's."""
    results = records[value_columns(records.columns)].select_dtypes(float)
    results = results.drop(columns=[column for column in results if oxides_of(column)])
    telling = [column for column in results if strength_age(column) or column == "blaine"]
    alike = [
        _earlier_alike(records.dropna(subset=column), [name, column])
        for column in telling
        for name in ("sample_id", "sampled_at")
    ]
    pairs = pd.concat([*alike, _same_analysis(records)])
    doubled = pairs[_is_doubled(records, results, pairs)]
    return doubled[~doubled.index.duplicated()]


def _same_analysis(records: pd.DataFrame) -> pd.Series:
    analysis = [column for column in ANALYSIS if column in records]
    return _earlier_alike(records[records[analysis].count(axis=1) >= 4], analysis)


def _copies(records: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """Samples that repeat an earlier one: in full after a correction, or in their analysis only."""
    doubled, same_analysis = doubled_samples(records), _same_analysis(records)
    problem = "looks like {} with a corrected date, number or product; if so, exclude the wrong one"
    yield _paired(records, doubled, problem, "")

    copied = same_analysis.drop(doubled.index, errors="ignore")
    is_copy = pd.Series(records.index.isin(copied.index))
    rare = is_copy.groupby(records["product"]).transform(
        lambda copies: copies.sum() <= max(2, MAX_COPIED_SHARE * len(copies))
    )
    problem = "the same analysis as {}; was it copied?"
    yield _paired(records, copied[rare[copied.index]], problem, "oxides")


def _earlier_alike(records: pd.DataFrame, columns: list[str]) -> pd.Series:
    """For each row that equals an earlier one in these columns, the nearest such row."""
    if records.empty:
        return pd.Series(dtype=int)
    rows = records.index.to_series().groupby([records[c] for c in columns], dropna=False)
    return rows.shift().dropna().astype(int)


def _is_doubled(records: pd.DataFrame, results: pd.DataFrame, pairs: pd.Series) -> np.ndarray:
    """Whether each pair has the same results, and one number or else one day, product and mill."""
    later, earlier = results.to_numpy()[pairs.index], results.to_numpy()[pairs]
    shared = ~np.isnan(later - earlier)

    def same(column: str) -> np.ndarray:
        cells = records[column].to_numpy()
        return cells[pairs.index] == cells[pairs]

    made_up = records["sample_id"].str.match(r"\d{4}-\d\d-\d\d-").to_numpy()
    strengths = shared[:, [bool(strength_age(column)) for column in results]].any(axis=1)
    one_number = same("sample_id") | (made_up[pairs.index] & strengths)
    alike = ((later == earlier) == shared).all(axis=1) & (shared.sum(axis=1) >= 2)
    mills = records.get("mill", pd.Series("", records.index)).fillna("").to_numpy()
    one_mill = (
        (mills[pairs.index] == mills[pairs]) | (mills[pairs.index] == "") | (mills[pairs] == "")
    )
    renumbered = one_mill & strengths & (shared.sum(axis=1) >= 3)
    return alike & np.where(same("sampled_at") & same("product"), renumbered, one_number)


def _paired(records: pd.DataFrame, pairs: pd.Series, problem: str, column: str) -> pd.DataFrame:
    """A line for the later sample of each pair, whose `problem` names the earlier one."""
    earlier = records.loc[pairs, ORDER].itertuples()
    names = (f"sample {s.sample_id} ({s.product}, {s.sampled_at:%Y-%m-%d})" for s in earlier)
    return findings(records.loc[pairs.index], map(problem.format, names), column)
