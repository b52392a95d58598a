"""What the lab renames keeps all that cemcast has made for it."""

import pandas as pd
from plants import PRODUCT, SETTINGS, day, export, history, view

from cemcast.flows.nightly import nightly
from cemcast.registry.names import safe_name


def test_a_renamed_product_keeps_its_model_band_and_forecasts(plant):
    (plant / "cemcast.toml").write_text(f'{SETTINGS}products."{PRODUCT}".band = [30, 45]')
    before = view(plant, day(40)).stored.issued
    records = history().assign(product="CPN 50")
    records.loc[39, "sample_id"] = "corrected"
    export(plant, records)
    told = nightly(plant, day(41))

    after = view(plant, day(41))
    assert told.events == ()
    assert (set(after.records["product"]), len(after.records)) == ({"CPN 50"}, 42)
    assert after.histories["CPN 50"].champion == 1
    assert after.stored.models.name("CPN 50") == safe_name(PRODUCT)
    assert after.forecasts["risk"].notna().all()
    issued = after.stored.issued
    earlier = issued[issued["issued_on"] <= pd.Timestamp(day(40))]
    assert earlier["forecast"].tolist() == before["forecast"].tolist()
    assert set(earlier["product"]) == {"CPN 50"}
    assert "corrected" in set(earlier["sample_id"])
