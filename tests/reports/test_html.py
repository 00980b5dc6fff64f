"""The HTML report, in a real browser."""

import io
import shutil

import pytest
from PIL import Image
from playwright.sync_api import sync_playwright

from harness.reports.text import visible
from harness.reports.write import write_reports
from tests.reports import runs
from tests.reports.hostile import HOSTILE

CHROMIUM = shutil.which("chromium")
QUIET = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]

pytestmark = [pytest.mark.browser, pytest.mark.skipif(not CHROMIUM, reason="needs chromium")]


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)


@pytest.fixture
def show(browser, tmp_path):
    """Opens a report away from its folder; it must fetch nothing and log no error."""
    pages, events = [], []

    def show(run, **options):
        write_reports(run, tmp_path / "run")
        alone = (tmp_path / "run/report.html").replace(tmp_path / "alone.html").as_uri()
        page = browser.new_page(**options)
        pages.append(page)
        page.set_default_timeout(10_000)
        page.on("request", lambda request: request.url == alone or events.append(request.url))
        page.on("console", events.append)
        page.on("pageerror", events.append)
        page.goto(alone)
        return page

    yield show
    for page in pages:
        page.close()
    assert events == []


def shop():
    return runs.run(
        runs.case("shapes", value=0.93, exhibits=[runs.bars(), runs.gallery("a sandal", False)]),
        runs.case("shapes", "dino", value=0.5),
        runs.case("broken", status="error", message="no photo", line=5),
        runs.failed_case("colours", exhibits=[runs.gallery("a raincoat")]),
    )


def shown(page):
    cards = page.locator("article:visible").all()
    return [card.get_attribute("id").removeprefix("case-") for card in cards]


def test_filtering(show):
    page = show(shop())
    assert len(shown(page)) == 4
    page.get_by_label("Status").select_option("passed")
    assert shown(page) == ["shapes-siglip", "shapes-dino"]
    page.get_by_label("Model").select_option("dino")
    assert shown(page) == ["shapes-dino"]
    page.get_by_role("link", name="colours[siglip]").click()
    assert len(shown(page)) == 4
    page.get_by_label("Search").fill("RAINCOAT")
    assert shown(page) == ["colours-siglip"]


def test_sorting(show):
    page = show(shop())
    for order, expected in {
        "Failures first": ["colours-siglip", "broken-siglip", "shapes-siglip", "shapes-dino"],
        "Lowest value": ["shapes-dino", "colours-siglip", "shapes-siglip", "broken-siglip"],
        "Highest value": ["shapes-siglip", "colours-siglip", "shapes-dino", "broken-siglip"],
        "By name": ["broken-siglip", "colours-siglip", "shapes-siglip", "shapes-dino"],
        "Suite order": ["shapes-siglip", "shapes-dino", "broken-siglip", "colours-siglip"],
    }.items():
        page.get_by_label("Order").select_option(label=order)
        assert shown(page) == expected


def test_browsing_mistakes(show):
    page = show(shop())
    page.get_by_label("Mistakes only").check()
    assert shown(page) == ["shapes-siglip", "colours-siglip"]
    assert page.locator("figure:visible").count() == 0
    assert page.locator(".photo:visible").count() == 2
    page.locator(".photo:visible").first.click()
    assert "a sandal" in page.locator("dialog").inner_text()
    page.keyboard.press("ArrowRight")
    assert "a raincoat" in page.locator("dialog").inner_text()
    page.keyboard.press("Escape")
    page.get_by_label("Search").fill("sandal")
    assert shown(page) == ["shapes-siglip"]


@pytest.mark.parametrize(("theme", "dark"), [("light", False), ("dark", True)])
def test_a_phone_in_each_theme(show, theme, dark):
    run = shop()
    run.cases.append(runs.run_saying("unbroken" * 20).cases[0])
    page = show(run, viewport={"width": 360, "height": 700}, color_scheme=theme)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.evaluate("[...document.images].every((image) => image.naturalWidth > 0)")
    for part in "h1", "figure img":
        pixels = Image.open(io.BytesIO(page.locator(part).screenshot())).convert("L")
        assert (pixels.getpixel((pixels.width - 3, 3)) < 128) == dark


def test_hostile_text_is_shown_and_does_nothing(show):
    run = runs.run_saying(" ".join(HOSTILE))
    run.cases = [runs.run_saying(text).cases[0] for text in HOSTILE]
    page = show(run)
    assert page.title() == "clipcheck report"
    assert page.locator("script").count() == 1
    assert page.locator("a:not([href^='#']), [onerror]").count() == 0
    assert page.locator(".photo small").all_inner_texts() == [visible(text) for text in HOSTILE]
