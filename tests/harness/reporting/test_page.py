import shutil

import pytest
from playwright.sync_api import sync_playwright

pytestmark = pytest.mark.program("chromium")


@pytest.fixture
def page(published):
    """No test may leave a script's error, an alert or a request behind."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, events = browser.new_page(offline=True), []
        for kind in ("pageerror", "dialog", "request"):
            page.on(kind, lambda event: events.append(event))
        page.goto((published / "leaderboard.html").as_uri())
        yield page
        assert [getattr(event, "url", event) for event in events] == [page.url]


def methods(page):
    rows = page.locator("section:visible").first.locator("tbody tr:visible")
    return [row.get_attribute("data-method") for row in rows.all()]


def test_the_page_sorts_filters_and_opens_a_row(page, hostile_title):
    heading = page.get_by_role("button", name="Mean acc.")
    heading.click()
    descending = ["control-content", "pure", "effort", "unifd", "dicome", "probe"]
    assert methods(page) == [*descending, "reweight"]
    heading.click()
    assert methods(page)[0] == "probe"
    assert methods(page)[-2:] == ["control-content", "reweight"]

    page.get_by_label("Role").select_option("rival")
    assert methods(page) == ["probe", "reweight"]
    page.get_by_label("Method").fill("GROUP")
    assert methods(page) == ["reweight"]
    page.get_by_label("Protocol").select_option("weak")
    assert page.locator("section:visible").count() == 1
    page.get_by_label("Role").select_option("ablation")
    assert page.get_by_text("No row matches").is_visible()

    page.get_by_label("Role").select_option("")
    page.get_by_label("Method").fill("unifd")
    page.get_by_role("button", name=hostile_title).press("Enter")
    dialog = page.get_by_role("dialog")
    assert dialog.get_by_role("heading").inner_text() == f"{hostile_title} on weak"
    assert dialog.locator("td:nth-child(2)").all_inner_texts() == ["50.0", "47.5", "45.0"]
    assert "c0ffee" in dialog.inner_text()
    dialog.get_by_role("button", name="Close").click()
    assert not dialog.is_visible()
