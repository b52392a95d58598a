import pytest


@pytest.fixture
def open_page(browser, tmp_path):
    """Open HTML from a file, and fail if it asks for anything else or reports any error."""
    complaints, context = [], browser.new_context(offline=True)

    def opened(html, width=1100):
        path = tmp_path / "report.html"
        path.write_text(html, encoding="utf-8")
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 900})
        own = (path.as_uri(), "data:")
        page.on("request", lambda asked: asked.url.startswith(own) or complaints.append(asked.url))
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda said: complaints.append(str(said)))
        page.goto(path.as_uri())
        return page

    yield opened
    context.close()
    assert complaints == []
