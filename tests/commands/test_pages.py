import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

import cupdisc
from cupdisc import SyntheticRater
from cupdisc.api.predict import EXAMPLE
from cupdisc.report.run import Totals, write_run_page
from cupdisc.tasks import FUNDUS

MARKUP = "<b id=planted>&amp;" if os.name == "posix" else "&amp;"


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser):
    """Opens a page, and afterwards fails if it logged an error, asked for anything, or took a name for markup."""
    page, trouble = browser.new_page(), []
    page.on("pageerror", trouble.append)
    page.on("console", lambda message: message.type == "error" and trouble.append(message.text))
    page.on(
        "request",
        lambda request: (
            request.is_navigation_request() or request.url.startswith("data:") or trouble.append(request.url)
        ),
    )
    yield lambda path: page.goto(path.as_uri()) and page
    assert trouble == [] and page.locator("#planted").count() == 0
    page.close()


def test_a_runs_page_works_from_the_keyboard(photos, tmp_path, visit):
    shutil.copy(EXAMPLE, photos / f"{MARKUP}.jpg"), (photos / "broken.jpg").touch()
    cupdisc.predict(photos, tmp_path / "out")
    page = visit(tmp_path / "out/report.html")
    view = page.locator(".view").first
    expect(view.locator("summary")).to_contain_text(MARKUP)
    view.locator("summary").press("Enter")
    for label, layer in (("riga/r4", "rater6"), ("Recurrence 1", "recurrence1"), ("Band of doubt", "doubt")):
        expect(view.locator(f"[data-layer={layer}]")).to_be_hidden()
        view.get_by_role("checkbox", name=label).press("Space")
        expect(view.locator(f"[data-layer={layer}]")).to_be_visible()
    width = view.locator(".stage svg").bounding_box()["width"]
    view.get_by_label("Zoom").press("End")
    assert view.locator(".stage svg").bounding_box()["width"] > 4.5 * width

    names = page.locator("#body td:first-child")
    page.get_by_role("button", name="Photo").press("Enter")
    assert names.all_inner_texts() == sorted(names.all_inner_texts()) and names.count() == 5
    page.get_by_label("Status").select_option("refused")
    expect(names).to_have_text([str(photos / "broken.jpg")])


def test_a_cohorts_page_draws_one_page_of_rows_and_finds_any(tmp_path, visit):
    measured = {"status": "ok", "reason_code": "", "reason": "", "vcdr_low": 0.1, "vcdr_high": 0.9, "quality": 0.8}
    rows = [measured | {"photo": f"{index}.jpg</script>", "vcdr": index / 1e5} for index in range(100_000)]
    page = visit(write_run_page(tmp_path / "report.html", FUNDUS, Totals.of(rows, FUNDUS), rows, [], ["all"], []))
    page.get_by_role("button", name="Next").click()
    expect(page.locator("#position")).to_have_text("51 to 100 of 100000")
    page.get_by_label("Find").fill("98765")
    expect(page.locator("#body td").nth(2)).to_have_text("0.99")


def test_report_draws_a_photo_that_the_run_did_not(tmp_path, visit):
    for index in range(14):
        shutil.copy(EXAMPLE, tmp_path / f"{index:02}.jpg")
    cupdisc.predict(tmp_path, tmp_path / "out", masks=False)
    assert visit(tmp_path / "out/report.html").locator(".view").count() == 12
    expect(visit(cupdisc.draw_report(tmp_path / "out", "13.jpg")).locator(".view summary").first).to_contain_text(
        "13.jpg"
    )


def test_the_pages_about_raters_keep_their_names_as_text(tmp_path, visit):
    manifest = cupdisc.synthesise(tmp_path / "eyes", 5, raters={MARKUP: SyntheticRater(0.1), "=1+1": SyntheticRater()})
    cupdisc.compare_raters(manifest, tmp_path / "raters"), cupdisc.evaluate(manifest, tmp_path / "scores")
    assert "\n'=1+1," in (tmp_path / "raters/raters.csv").read_text("utf-8")
    for folder in ("raters", "scores"):
        page = visit(tmp_path / folder / "report.html")
        expect(page.locator("td", has_text=MARKUP).first).to_be_visible()
        assert page.locator("#planted").count() == 0 and page.locator(".chart").count() >= 2
        view = page.locator(".view").first
        view.locator("summary").click(), view.get_by_role("checkbox", name="=1+1").uncheck()
        expect(view.locator("[data-layer=rater1]")).to_be_hidden()
