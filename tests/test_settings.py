import pytest

from cemcast.errors import InputError
from cemcast.settings import Settings, load_settings


@pytest.fixture
def load(tmp_path):
    def load(text):
        (tmp_path / "cemcast.toml").write_text(text, encoding="utf-8-sig")
        return load_settings(tmp_path / "cemcast.toml")

    return load


def test_an_empty_file_gives_the_defaults(load):
    assert load("") == Settings()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sead = 1", '"sead" is not a setting. Did you mean "seed"'),
        ("[source]\ndateformat = 'x'", 'source: "dateformat".*"date_format"'),
        ("seed = ", "line 1|end of document"),
        ("stages = [0, 28]", "earlier days only"),
        ("[products.A]\nband = [60, 50]", "products.A.band: write the lower limit first"),
        ("[products.A]\ntarget = nan", "products.A.target"),
        ("[products.A]\nspec.28 = {lower = 60, upper = 50}", "lower limit is above"),
        ("[products.'A 1']\n[products.a1]", "another spelling"),
        ("[[source]]\n[[source]]", 'two are named "lab"'),
        ("[source]\npath = 'a.csv'\nurl_env = 'LIMS'\nquery = 'q'", "either path, or"),
        ("[source]\nquery = 'q'", "either path, or"),
        ("[source]\ndate_format = 'dd/mm/yyyy'", "%d/%m/%Y"),
        ("[source]\nencoding = 'ansii'", "cp1252"),
        ("[inputs.strength_56d]\nday = 0", "a name that cemcast uses"),
        ("[schedule]\ntimezone = 'Mars'", "no time zone"),
        ("[mlflow]\nurl_env = 'MLFLOW'", "Add plant"),
    ],
)
def test_a_wrong_setting_is_refused_by_name(load, text, message):
    with pytest.raises(InputError, match=message):
        load(text)


def test_an_address_in_place_of_its_variable_is_refused_without_being_repeated(load):
    with pytest.raises(InputError, match="environment variable") as refusal:
        load("[source]\nurl_env = 'postgresql://lab:hunter2@db/lims'\nquery = 'q'")
    assert "hunter2" not in str(refusal.value)


def test_a_missing_settings_file_is_refused_with_the_remedy(tmp_path):
    with pytest.raises(InputError, match="cemcast init"):
        load_settings(str(tmp_path / "cemcast.toml"))


def test_an_encoding_given_on_the_spot_changes_no_other_setting(load):
    loaded = load('[source]\nurl_env = "LIMS"\nquery = "SELECT 1"\ntimeout_seconds = 5')
    (source,) = loaded.with_encoding("cp1252").source
    assert dict(source) == dict(loaded.source[0]) | {"encoding": "cp1252"}
    with pytest.raises(InputError, match=r'--encoding.*"latin-99" is unknown'):
        loaded.with_encoding("latin-99")
