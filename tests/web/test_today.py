from apps import assert_usable


def test_today_shows_the_verdict(looker):
    assert "North works" in looker.read("")


def test_today_fits_a_phone_and_axe_finds_nothing_serious(page):
    assert_usable(page)
