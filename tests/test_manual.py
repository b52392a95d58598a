"""The manual is true: its links lead somewhere, its names exist, and its examples run."""

import re
import runpy
import shlex
import subprocess
import sys
import tomllib
from contextlib import chdir
from datetime import date, timedelta
from pathlib import Path
from textwrap import dedent

import httpx
import pytest
from typer.main import get_command

import cemcast as package
from cemcast import settings
from cemcast.cli.main import app
from cemcast.records.simulation import as_export, simulate
from cemcast.records.timeline import known_by
from cemcast.settings.editing import edited

ROOT = Path(__file__).parents[1]
README, PLANT, ENGINEERING = ROOT / "README.md", ROOT / "docs/plant", ROOT / "docs/engineering"
PAGES = [README, ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))]
TODAY, SAMPLES = date(2024, 6, 30), 200  # the examples' day, and their newest sample's number
FENCE = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.MULTILINE | re.DOTALL)

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def text_of(*pages):
    return "\n".join(page.read_text(encoding="utf-8") for page in pages)


def prose(page):
    return FENCE.sub("", text_of(page))


def blocks(page, *languages):
    found = FENCE.findall(text_of(page))
    return [(kind, dedent(code)) for kind, code in found if kind in languages]


def quoted(page):
    return re.findall(r"`([^`]+)`", prose(page))


def typed(script):
    """The arguments of each cemcast command in a shell script."""
    lines = (shlex.split(line, comments=True) for line in script.replace("\\\n", "").splitlines())
    return [words[1:] for words in lines if words[:1] == ["cemcast"]]


def options_by_command(command, name=()):
    found = {name: {"--help", *(o for p in command.params for o in p.opts if o.startswith("--"))}}
    for word, inner in getattr(command, "commands", {}).items():
        found |= options_by_command(inner, (*name, word))
    return found


OPTIONS = options_by_command(get_command(app))


def command_in(words):
    return next(name for n in (2, 1, 0) if (name := tuple(words[:n])) in OPTIONS)


def options_in(words):
    return set(re.findall(r"(?<![\w-])--[a-z][a-z-]*", " ".join(words)))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_every_link_leads_to_its_file_and_heading(page):
    broken = []
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append((path, anchor))
    assert broken == []


def test_the_readme_links_every_page():
    assert [page for page in PAGES[1:] if f"({page.relative_to(ROOT)})" not in prose(README)] == []


def test_every_file_that_the_manual_or_the_source_names_exists():
    sources = [*ROOT.glob("*.yaml"), *ROOT.glob("docker/*.yaml"), *ROOT.glob("src/**/*.py")]
    named = re.findall(r"\bdocs/[\w/-]+\.md", text_of(*sources))
    named += re.findall(r"[` ]((?:src|cli|web|tests|benchmarks)/[\w/.]*)", text_of(*PAGES))
    assert [name for name in named if not (ROOT / name).exists()] == []


@each_page
def test_every_command_and_option_that_is_named_exists(page):
    commands = [words for _, script in blocks(page, "sh") for words in typed(script)]
    for first, *rest in map(str.split, quoted(page)):
        if first.startswith("--"):
            assert options_in([first, *rest]) <= set().union(*OPTIONS.values())
        elif (first,) in OPTIONS:
            commands.append([first, *rest])
        elif first == "cemcast" and rest:
            commands.append(rest)
    for words in commands:
        assert command_in(words) or words[0].startswith("--"), words
        assert options_in(words) <= OPTIONS[command_in(words)], words


def test_every_command_and_option_is_described():
    told = text_of(*(ENGINEERING / f"{name}.md" for name in ("commands", "servers", "studies")))
    assert [n for n in OPTIONS if not re.search(rf"(`|cemcast ){' '.join(n)}\b", told)] == []
    assert set().union(*OPTIONS.values()) - options_in([told]) == set()


def test_every_setting_is_described():
    told = " ".join(quoted(ENGINEERING / "settings.md"))
    sections = [s for s in vars(settings).values() if hasattr(s, "model_fields")]
    names = {name for section in sections for name in section.model_fields}
    assert names - set(re.findall(r"\w+", told)) == set()


def test_every_python_call_and_http_route_is_described():
    from cemcast.web.api.routes import router

    told = text_of(ENGINEERING / "programs.md", ENGINEERING / "studies.md")
    assert [name for name in package.__all__ if not re.search(rf"[.`]{name}\b", told)] == []
    routes = {f"{method} {route.path}" for route in router.routes for method in route.methods}
    assert set(re.findall(r"`([A-Z]+ /.*?)`", told)) == {*routes, "GET /api/openapi.json"}


@each_page
def test_every_example_of_settings_is_valid(page):
    for _, example in blocks(page, "toml"):
        assert settings.parse_settings(tomllib.loads(example)) != settings.Settings()


@pytest.mark.parametrize("page", sorted(PLANT.glob("*.md")), ids=lambda page: page.name)
def test_the_plants_pages_use_no_term_of_machine_learning(page):
    terms = r"champion|candidate|promot|backbone|booster|drift|stage|train|tun(e|ing)|shap\b|rmse"
    assert not re.search(rf"\b({terms})", re.sub(r"\]\(.*?\)", "", prose(page)), re.IGNORECASE)


def test_the_figures_stay_short():
    assert len(text_of(ROOT / "docs/figures.md").splitlines()) < 250


def test_the_worked_forecast_has_the_numbers_that_the_model_gives():
    made = runpy.run_path(str(ROOT / "benchmarks/worked_forecast.py"))["worked_forecast"]()
    table = text_of(ENGINEERING / "worked-forecast.md").replace("*", "").replace("−", "-")
    rows = [line.split("|")[1:-1] for line in table.splitlines() if line.startswith("|")][2:]
    shown = {name.strip(): list(map(float, cells)) for name, *cells in rows}
    assert shown == {name: pytest.approx(list(row), abs=0.1) for name, row in made.iterrows()}


def settings_in(table, place=()):
    for key, value in table.items():
        is_table = isinstance(value, dict)
        yield from settings_in(value, (*place, key)) if is_table else [((*place, key), value)]


@pytest.fixture(scope="module")
def after_the_first_week(cemcast, tmp_path_factory):
    """A folder in which the commands were typed. The README's follow Monday's, to spare a run."""
    folder = tmp_path_factory.mktemp("week")
    records = simulate(SAMPLES, start=TODAY - timedelta(days=SAMPLES - 1))
    as_export(known_by(records, TODAY, {})).to_excel(folder / "lab.xlsx", index=False)
    file, week = (
        folder / "plant" / settings.FILE_NAME,
        blocks(PLANT / "first-week.md", "sh", "toml"),
    )
    tuesday = 1 + next(at for at, (_, code) in enumerate(week) if "cemcast run" in code)
    for kind, code in [*week[:tuesday], *blocks(README, "sh"), *week[tuesday:]]:
        if kind == "toml":
            changes = dict(settings_in(tomllib.loads(code)))
            file.write_text(edited(text_of(file), changes), encoding="utf-8")
            continue
        for words in typed(code):
            if words != ["app"]:  # which never ends, and has a test of its own
                cemcast(*words, "--as-of", TODAY, cwd=folder)
    return folder


def test_the_first_week_ends_with_forecasts_advice_and_a_report(after_the_first_week):
    for name in "forecasts.xlsx", "backtest/report.html", "reports/month/report.xlsx":
        assert (after_the_first_week / name).is_file()
    page = text_of(after_the_first_week / "plant/report.html")
    assert re.search(r"(Raise|Lower|Hold) Blaine", page)
    assert "New batch of standard sand" in page


def test_the_link_that_the_app_prints_asks_for_the_labs_file(tmp_path):
    command = [Path(sys.executable).with_name("cemcast"), "app"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as served:
        try:
            link = served.stderr.readline().split()[-1]
            page = httpx.get(link, follow_redirects=True, trust_env=False, timeout=120)
        finally:
            served.terminate()
    assert "Read the file" in page.text


def test_the_python_examples_run(after_the_first_week, capsys):
    names = {}  # a later example may use what an earlier one made
    with chdir(after_the_first_week):
        for page in "programs", "causes", "simulation":
            for _, example in blocks(ENGINEERING / f"{page}.md", "python"):
                exec(example, names)
    assert f"A{SAMPLES:06}" in capsys.readouterr().out
    assert (after_the_first_week / "simulated/cemcast.toml").is_file()
