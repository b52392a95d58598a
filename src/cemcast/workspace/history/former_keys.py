"""The names that samples no longer have, under which forecasts and exclusions still know them."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date

import pandas as pd
from pydantic import BaseModel

from cemcast.records.columns import KEY
from cemcast.records.exclusions import samples_named
from cemcast.records.joining.names import mills_as_spelt_in
from cemcast.settings import Exclusion
from cemcast.workspace.history.days import TableOnDay
from cemcast.workspace.ledger.notes import DAY, FORMAT_1

TELLING_SAMPLES = 20  # of a mill's latest
Anchor = tuple[int, str]  # an export and a place in it, which no setting changes
_TYPES = {"product": "str", "sampled_at": DAY, "sample_id": "str", "until": DAY, "_sample": int}


class FormerKey(BaseModel):
    """What a sample was called under earlier settings. `anchor` is the row that first gave it."""

    product: str
    sampled_at: date
    sample_id: str
    until: date
    anchor: Anchor
    sample: int = -1


def keys_with_anchors(entries: pd.DataFrame, until: date) -> pd.DataFrame:
    """Every name that the samples have had, in a ledger that is about to be made anew."""
    births = entries.drop_duplicates("_sample").set_index("_sample")
    keys = _periods(entries).fillna({"until": pd.Timestamp(until)})
    return keys.join(births[["_export", "_place"]], on="_sample").drop(columns="_sample")


def carried_over(
    keys: pd.DataFrame,
    earlier: Iterable[FormerKey],
    samples: Mapping[Anchor, int],
    now: pd.DataFrame,
) -> list[FormerKey]:
    """The names of the former ledger that the new entries, `now`, don't give the same sample."""
    first = now[now["_export"] == FORMAT_1].drop_duplicates("_place")
    samples = {**samples, **{(FORMAT_1, p): s for p, s in first[["_place", "_sample"]].to_numpy()}}
    anchors = zip(keys["_export"], keys["_place"], strict=True)
    keys = keys.assign(_sample=[samples.get(anchor, -1) for anchor in anchors])
    both = keys.merge(now[[*KEY, "_sample"]].drop_duplicates(), how="left", indicator=True)
    lost = both.loc[both["_merge"] == "left_only", [*KEY, "until", "_export", "_place"]]
    found = [
        FormerKey(product=p, sampled_at=d, sample_id=n, until=until, anchor=(export, place))
        for p, d, n, until, export, place in lost.itertuples(index=False)
    ]
    every = (
        key.model_copy(update={"sample": samples.get(key.anchor, -1)}) for key in [*earlier, *found]
    )
    return [key for key in every if key.sample >= 0]


def former_keys(
    entries: pd.DataFrame, carried: Sequence[FormerKey], names: pd.DataFrame
) -> pd.DataFrame:
    """Each name that a sample had `until` a day, and as `new_…` the one that `names` gives it."""
    keys = _periods(entries).dropna(subset="until")
    if carried:
        rows = [(k.product, k.sampled_at, k.sample_id, k.until, k.sample) for k in carried]
        keys = pd.concat([keys, pd.DataFrame(rows, columns=list(_TYPES)).astype(_TYPES)])
    keys = keys.join(names[KEY].add_prefix("new_"), on="_sample", how="inner")
    return keys.sort_values("until", kind="stable", ignore_index=True)


def under_present_keys(
    issued: pd.DataFrame, former: pd.DataFrame, present: pd.DataFrame
) -> pd.DataFrame:
    """Issued forecasts, each under the present name of the sample that it was made for."""
    if issued.empty or former.empty:
        return issued
    issued = issued.reset_index(drop=True)
    pairs = issued[[*KEY, "issued_on"]].reset_index().merge(former, on=KEY)
    is_reused = pd.MultiIndex.from_frame(pairs[KEY]).isin(pd.MultiIndex.from_frame(present[KEY]))
    is_then = (pairs["issued_on"] < pairs["until"]) | (
        (pairs["issued_on"] == pairs["until"]) & ~is_reused
    )
    moved = pairs[is_then].sort_values("until", kind="stable").drop_duplicates("index")
    for column in KEY:
        issued.loc[moved["index"], column] = moved[f"new_{column}"].to_numpy()
    return issued


def following(
    exclusions: Iterable[Exclusion], former: pd.DataFrame, present: pd.DataFrame
) -> list[Exclusion]:
    """The exclusions, in which one that names no sample any more names the one that has moved."""
    followed = []
    for exclusion in exclusions:
        named = samples_named(former, exclusion) if len(former) else former
        if len(named) and samples_named(present, exclusion).empty:
            product, day, number = former.loc[named.index[0], [f"new_{c}" for c in KEY]]
            now = {"product": product, "date": day.date(), "sample_id": number}
            exclusion = exclusion.model_copy(update=now)
        followed.append(exclusion)
    return followed


def former_products(former: pd.DataFrame, present: pd.DataFrame) -> dict[str, list[str]]:
    """By product, the names that it has had, the latest first.

    A name that no sample has any more is a former name of the product that took most of them.
    """
    gone = former[~former["product"].isin(present["product"].unique())]
    names: dict[str, list[str]] = {}
    for old, moved in gone[::-1].groupby("product", sort=False):
        names.setdefault(moved["new_product"].mode()[0], []).append(str(old))
    return names


def present_mill(samples: TableOnDay, name: str) -> str:
    """What a mill is called now. It was renamed if its last sample and most before it were."""
    table, entries = samples.table, samples.entries
    if "mill" not in table:
        return name
    own = table[table.index.isin(entries.loc[entries["mill"] == name, "_sample"])]
    latest = own.sort_values("sampled_at")["mill"].dropna().tail(TELLING_SAMPLES)
    if latest.empty:
        return str(mills_as_spelt_in(table, pd.Series([name])).item())
    return name if latest.iloc[-1] == name or name in set(latest.mode()) else latest.mode()[0]


def _periods(entries: pd.DataFrame) -> pd.DataFrame:
    """Each name of each sample, and the day on which the next one came, if any did."""
    named = entries[[*KEY, "_sample", "_arrived_on"]].sort_values("_sample", kind="stable")
    columns = [*KEY, "_sample"]
    named = named[(named[columns] != named[columns].shift()).any(axis=1)]
    has_next = named["_sample"] == named["_sample"].shift(-1)
    return named[columns].assign(until=named["_arrived_on"].shift(-1).where(has_next))
