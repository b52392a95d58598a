"""The cement, sample, what-if, lab, journal, report, model and settings screens in Chromium."""

from apps import DAY, ONE, SETTINGS, assert_usable, history, press, tab_to
from labs import Plant
from playwright.sync_api import expect

from cemcast.records.simulation import as_export

HOME = "/plants/north/"
MARKUP = """<i id="made">R&D "A" 'B'</i>"""


def type_in(page, label, text):
    tab_to(page, page.get_by_role("textbox", name=label, exact=True).first)
    page.keyboard.insert_text(text)


def test_a_days_work_by_keyboard_on_screens_that_fit_a_phone(page):
    page.goto(HOME + "cement")
    assert_usable(page)
    press(page, "link", "A000108")
    tab_to(page, page.locator("summary", has_text="2-day strength"))
    page.keyboard.press("Enter")
    type_in(page, "Reason", "Cracked prism")
    assert_usable(page)
    page.keyboard.press("Enter")
    expect(page.get_by_text("not yet issued by a run")).to_be_visible(timeout=60_000)

    press(page, "link", "Lab values")
    assert_usable(page)
    for part in "Changes", "Withdrawn":
        press(page, "link", part)
        expect(page.get_by_role("link", name="sample A000108")).to_be_visible()
        assert_usable(page)

    press(page, "link", "Journal")
    type_in(page, "What happened", "New sand")
    press(page, "button", "Add to the journal")
    expect(page.get_by_role("status")).to_contain_text("Entry 2")
    assert_usable(page)

    press(page, "link", "Reports")
    assert_usable(page)
    tab_to(page, page.get_by_role("button", name="Excel").first)
    with page.expect_download() as download:
        page.keyboard.press("Enter")
    assert download.value.suggested_filename == f"month-{DAY}.xlsx"

    press(page, "link", "Models")
    assert_usable(page)
    press(page, "link", "Settings")
    assert_usable(page)
    type_in(page, "Target, MPa", "57,5")
    page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_contain_text("from 58.0 to 57.5", timeout=60_000)


def test_what_if_answers_while_a_slider_moves_or_an_analysis_is_typed(page):
    page.goto(HOME + "what-if")
    answer = page.locator("#answer")
    tab_to(page, page.get_by_role("slider"))
    page.keyboard.press("Home")
    expect(answer).to_contain_text("to 340 m²/kg", timeout=60_000)
    expect(page.get_by_role("slider")).to_be_focused()
    assert_usable(page)
    press(page, "link", "Type an analysis")
    type_in(page, "SO3, %", "2,9")
    expect(answer).to_contain_text("90% range", timeout=60_000)
    assert_usable(page)


def test_markup_in_names_and_reasons_stays_text_on_every_screen(open_app, tmp_path):
    sheet = history(40, products=1).replace({ONE: MARKUP, "Mill 1": MARKUP, "A000005": MARKUP})
    lab = Plant(tmp_path / "north", SETTINGS)
    lab.pull(DAY, as_export(sheet))
    page = open_app(lab.root)
    page.goto(HOME + "cement?page=2")
    page.get_by_role("link", name=MARKUP).last.click()
    page.locator("summary", has_text="28-day strength").click()
    page.get_by_role("textbox", name="Reason").fill(MARKUP)
    with page.expect_navigation():
        page.keyboard.press("Enter")
    screens = "cement", "what-if", "lab/changes", "lab/withdrawn", "journal", "reports", "models"
    for address in page.url, *(HOME + screen for screen in (*screens, "settings")):
        page.goto(address)
        assert MARKUP in page.locator("main").text_content(), address
        assert page.locator("#made").count() == 0, address
