"""The app's pages and what-if over HTTP, beside the `forecast` command, and readers during a run.

python benchmarks/web.py [small] [usual] [large] [--seed N]
"""

import argparse
import os
import re
import secrets
import subprocess
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from itertools import count, cycle
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import httpx
from commands import SIZES
from measuring import CEMCAST, Size, measure

from cemcast.records.simulation import as_export
from cemcast.records.timeline import known_by
from cemcast.web.pages import NAVIGATION

PRODUCT, PAGES = "CEM 1", "/plants/plant/"
LEVER = '[products."CEM {}".levers.blaine]\nrange = [340, 480]\nstep = 10\n'
READERS, REPEATS = 20, 9
WHAT_IF = "what-if"


def prepare(size: Size, seed: int, folder: Path) -> Callable[[int], object]:
    """A plant with levers, run until yesterday. Gives what writes the export of some days ago."""
    records = size.records(seed)

    def export(days_ago: int) -> None:
        as_export(known_by(records, size.day(days_ago), {})).to_csv(folder / "lab.csv", index=False)

    export(1)
    measure(CEMCAST, "init", "lab.csv", f"--as-of={size.day(1)}", cwd=folder)
    with (folder / "plant" / "cemcast.toml").open("a", encoding="utf-8") as settings:
        settings.writelines(LEVER.format(number + 1) for number in range(size.products))
    measure(CEMCAST, "run", f"--as-of={size.day(1)}", cwd=folder)
    return export


@contextmanager
def browsing(size: Size, folder: Path) -> Iterator[httpx.Client]:
    command = [CEMCAST, "app", f"--as-of={size.day()}"]
    env = {name: value for name, value in os.environ.items() if name != "CEMCAST_APP_TOKEN"}
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True, env=env) as app:
        try:
            link = next(line for line in app.stderr if line.startswith("App: ")).split()[1]
            options = {"follow_redirects": True, "timeout": None, "trust_env": False}
            with httpx.Client(base_url=link.partition("/?")[0], **options) as browser:
                browser.get(link).raise_for_status()
                yield browser
        finally:
            app.terminate()


def timed(ask: Callable[[], httpx.Response]) -> float:
    start = time.perf_counter()
    ask().raise_for_status()
    return time.perf_counter() - start


def submit(browser: httpx.Client, page: str, action: str, **typed: str) -> httpx.Response:
    html = browser.get(PAGES + page).text
    form = re.search(rf'action="{PAGES}{action}".*?</form>', html, re.S)[0]
    hidden = dict(re.findall(r'type="hidden" name="([^"]*)" value="([^"]*)"', form))
    return browser.post(PAGES + action, data=hidden | typed)


def page_times(browser: httpx.Client) -> dict[str, tuple[float, float]]:
    """Each request's first time, and its usual one. No what-if repeats an earlier one."""
    blaines = count(380)
    asks = {
        name: partial(browser.get, PAGES + path)
        for path, name in NAVIGATION.items()
        if path != "what-if"
    }
    asks[WHAT_IF] = lambda: browser.get(
        PAGES + "what-if", params={"product": PRODUCT, "set.blaine": next(blaines)}
    )
    asks["a typed analysis"] = lambda: browser.get(
        PAGES + "what-if", params={"product": PRODUCT, "by": "typing", "set.blaine": next(blaines)}
    )
    asks["a cement's whole history"] = partial(browser.get, PAGES + "cement?from=1990-01-01")
    asks["POST /api/forecast"] = lambda: browser.post(
        "/api/forecast", json=[{"product": PRODUCT, "blaine": next(blaines), "so3": 3.0}]
    )
    asks |= {f"/api/{n}": partial(browser.get, f"/api/{n}") for n in ("status", "forecasts")}
    return {
        name: (timed(ask), median(timed(ask) for _ in range(REPEATS))) for name, ask in asks.items()
    }


def read_during_a_run(browser: httpx.Client) -> str:
    """Each reader turns a page every two seconds, from the run's start to its end."""
    submit(browser, "", "run").raise_for_status()

    def read(first: int) -> Iterator[tuple[bool, float]]:
        paths = list(NAVIGATION)
        for path in cycle(paths[first % len(paths) :] + paths):
            answer = browser.get(PAGES + path)
            yield answer.is_success, answer.elapsed.total_seconds()
            if "a run is under way" not in answer.text:
                return
            time.sleep(2)

    with ThreadPoolExecutor(READERS) as readers:
        seen = [
            each for own in readers.map(lambda n: list(read(n)), range(READERS)) for each in own
        ]
    errors, waits = sum(not is_good for is_good, _ in seen), [wait for _, wait in seen]
    ending = "finished" if "has finished" in browser.get(PAGES + "run").text else "DID NOT FINISH"
    return (
        f"{READERS} readers during a run, which {ending}: {errors} errors in {len(seen)} requests, "
        f"{median(waits):.2f} s usually and {max(waits):.1f} s at most."
    )


def main(parts: list[str], seed: int, scratch: Path) -> None:
    print(f"Seed {seed}.")
    usual: dict[str, tuple[float, float]] = {}
    for part in parts:
        size, folder = SIZES[part], scratch / part
        folder.mkdir()
        export = prepare(size, seed, folder)
        asked = "forecast", "--set=blaine=380", f"--product={PRODUCT}", f"--as-of={size.day()}"
        command = measure(CEMCAST, *asked, cwd=folder, repeat=3).seconds
        with browsing(size, folder) as browser:
            times = page_times(browser)
            entry = timed(
                lambda: submit(browser, "journal", "journal/log", text="A new batch of sand")
            )
            export(0)
            readers = read_during_a_run(browser)
        usual = times if part == "usual" else usual
        print(f"\n| {part} | first, ms | then, ms | of the usual plant's |\n" + "|---" * 4 + "|")
        for name, (first, then) in times.items():
            ratio = f"{then / usual[name][1]:.1f}" if usual else ""
            print(f"| {name} | {1000 * first:.0f} | {1000 * then:.0f} | {ratio} |")
        print(
            f"\n`forecast --set` takes {command:.1f} s: {command / times[WHAT_IF][1]:.0f} what-ifs."
        )
        print(f"A journal entry and the page after it take {entry:.2f} s.\n{readers}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["usual", "large"])
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6), help="a new one")
    given = parser.parse_args()
    with TemporaryDirectory() as scratch:
        main(given.parts, given.seed, Path(scratch))
