"""In a real browser, by keyboard, at 360 px and with axe."""

import re

from apps import DAY, ONE, assert_usable, history, press, tab_to
from playwright.sync_api import expect
from processes import PATIENCE

from cemcast.records.simulation import as_export
from cemcast.web.pages import NAVIGATION
from cemcast.workspace.kept.journal import read_journal


def test_a_new_user_gets_from_an_empty_folder_to_advice_by_keyboard(
    open_app, tmp_path, monkeypatch
):
    monkeypatch.delenv("CEMCAST_NOTIFY", raising=False)
    as_export(history(products=1)).to_csv(tmp_path / "lab.csv", index=False)
    page = open_app(root := tmp_path / "new", as_of=DAY)
    page.set_default_timeout(1000 * PATIENCE)
    assert_usable(page)
    with page.expect_file_chooser() as asked:
        tab_to(page, page.get_by_label("Drop the file here"))
        page.keyboard.press("Space")
    asked.value.set_files(tmp_path / "lab.csv")
    press(page, "button", "Read the file")

    expect(page.get_by_role("combobox", name="strength_28d")).to_have_value("strength_28d")
    assert_usable(page)
    press(page, "button", "Continue")

    expect(page.get_by_label("Advise on Blaine")).to_be_checked()
    assert_usable(page)
    tab_to(page, page.get_by_label("Target"))
    page.keyboard.type("64")
    press(page, "button", "Start the first run")

    expect(page.get_by_role("progressbar").first).to_be_visible()
    page.get_by_text("The run has finished").or_(page.get_by_role("alert")).wait_for()
    assert_usable(page)
    assert not re.search(r"Warning|report\.html|\[\S+-\w{6}\]", page.locator("main").inner_text())
    press(page, "link", "Go to Today")

    expect(page.get_by_text("Raise Blaine from").first).to_be_visible()
    assert_usable(page)
    press(page, "button", "Done")
    expect(page.get_by_role("status")).to_contain_text(f"Logged for {ONE}")
    assert list(read_journal(root)[-1].set_points) == ["blaine"]


def test_every_screen_is_reached_by_keyboard(open_app, original, tmp_path):
    """`test_screens_in_browser` holds each of the tabs to `assert_usable`."""
    page = open_app(original, tmp_path / "new")
    assert_usable(page)
    press(page, "link", "North works")
    for name in NAVIGATION.values():
        press(page, "link", name)
        expect(page.locator("nav [aria-current=page]").first).to_have_text(name)
    press(page, "button", "Sign out")
    expect(page.get_by_label("Token")).to_be_focused()
    assert_usable(page)
