import os
import shutil
from dataclasses import replace

import numpy as np
import pytest
from plain_helpers import LEFT, SHAPE, box, mask, picture
from playwright.sync_api import expect
from result_helpers import blob, result_of

import cupdisc
from cupdisc import SyntheticRater
from cupdisc.api.predict import EXAMPLE
from cupdisc.report.run import Totals, write_run_page
from cupdisc.report.training import write_training_page
from cupdisc.report.views import view_of
from cupdisc.tasks import FUNDUS, task_for
from helpers import write

MARKUP = "<b id=planted>&amp;" if os.name == "posix" else "&amp;"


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


def row(name, **cells):
    measured = {"status": "ok", "reason_code": "", "reason": "", "vcdr": 0.5, "vcdr_low": 0.1, "vcdr_high": 0.9}
    return measured | {"photo": name, "name": name, "quality": 0.8} | cells


def run_page(folder, rows, views=(), task=FUNDUS):
    return write_run_page(folder / "report.html", task, Totals.of(rows, task), rows, views, ["all"], [])


def box_of(card):
    return list(map(float, card.locator(".stage > svg").get_attribute("viewBox").split()))


@pytest.fixture(scope="module")
def drawn(example):
    return view_of(example, EXAMPLE)


def test_a_runs_page_works_from_the_keyboard(photos, tmp_path, visit):
    shutil.copy(EXAMPLE, photos / f"{MARKUP}.jpg"), (photos / "broken.jpg").touch()
    cupdisc.predict(photos, tmp_path / "out")
    page = visit(tmp_path / "out/report.html")
    card = page.locator(".view").first
    expect(card.locator("summary")).to_contain_text(MARKUP)
    page.locator("#body").get_by_role("button", name=MARKUP).press("Enter")
    expect(card.locator("summary")).to_be_focused()
    for label in ("riga/r4", "Recurrence 1", "Band of uncertainty"):
        switch = card.get_by_role("checkbox", name=label)
        layer = card.locator(f"[data-layer={switch.get_attribute('value')}]")
        expect(layer).to_be_hidden()
        switch.press("Space")
        expect(layer).to_be_visible()
    for key in ("+", "ArrowRight"):
        card.locator(".stage > svg").press(key)
    assert box_of(card) == pytest.approx([50 / 3 + 20 / 3, 50 / 3, 200 / 3, 200 / 3])

    names = page.locator("#body td:first-child")
    page.get_by_role("button", name="Photo", exact=True).press("Enter")
    assert names.all_inner_texts() == sorted(names.all_inner_texts()) and names.count() == 5
    page.get_by_label("Status").select_option("refused")
    expect(names).to_have_text([str(photos / "broken.jpg")])


def test_the_mouse_zooms_about_the_pointer_and_pans_and_a_closed_card_is_whole_again(drawn, tmp_path, visit):
    page = visit(run_page(tmp_path, [row("a"), row("b")], [drawn | row("a")]))
    card, stage = page.locator(".view"), page.locator(".stage > svg")
    stage.click()
    expect(stage).to_have_attribute("tabindex", "0")
    stage.hover()
    place = stage.bounding_box()
    page.mouse.move(place["x"] + place["width"] / 4, place["y"] + place["height"] / 2)
    page.mouse.wheel(0, -400)
    expect(stage).not_to_have_attribute("viewBox", "0 0 100 100")
    x, _, side, _ = box_of(card)
    assert side < 60 and x + side / 4 == pytest.approx(25, abs=0.3)
    (
        page.mouse.down(),
        page.mouse.move(place["x"] + place["width"] / 2, place["y"] + place["height"] / 2),
        page.mouse.up(),
    )
    assert box_of(card)[0] == pytest.approx(x - side / 4, abs=0.3)
    card.locator("summary").click()
    expect(stage).to_have_attribute("viewBox", "0 0 100 100")


def test_a_cohorts_page_draws_one_page_of_rows_finds_any_and_says_where_print_cuts_it(tmp_path, visit):
    page = visit(run_page(tmp_path, [row(f"{index}.jpg</script>", vcdr=index / 2e4) for index in range(20_000)]))
    page.get_by_role("button", name="Next").click()
    expect(page.locator("#position")).to_have_text("51 to 100 of 20,000")
    page.get_by_label("Find").fill("19765")
    expect(page.locator("#body td").nth(2)).to_have_text("0.99")
    page.get_by_label("Find").fill("")
    page.emulate_media(media="print")
    expect(page.get_by_text("1 to 2,000 of 20,000. The table is cut here")).to_be_visible()


def test_every_row_of_a_small_run_is_printed(tmp_path, visit):
    page = visit(run_page(tmp_path, [row(f"{index}.jpg") for index in range(201)]))
    page.evaluate(
        "addEventListener('beforeprint', () => window.printed = document.querySelectorAll('#body tr').length)"
    )
    page.pdf()
    assert page.evaluate("window.printed") == 201
    expect(page.locator("#body tr")).to_have_count(50)


def test_the_page_says_how_many_to_review_are_drawn_and_how_to_see_the_rest(drawn, tmp_path, visit):
    rows = [row(f"{k}.jpg", status="review", quality=k / 100, vcdr=0.475, reason_code="disc_cut") for k in range(39)]
    page = visit(run_page(tmp_path, [*rows, row("fine.jpg")], [drawn | one for one in rows]))
    expect(page.get_by_role("heading", name="Review first: 24 of 39")).to_be_visible()
    expect(page.locator(".view summary").first).to_contain_text("Ratio 0.48")
    expect(page.locator("#body [data-key=vcdr]").first).to_have_text("0.48")
    page.locator("#body tr").nth(30).click()
    expect(page.locator("#body tr").nth(31)).to_contain_text("cupdisc report DIR PHOTO")
    expect(page.get_by_role("cell", name="disc cut", exact=True)).to_be_visible()
    page.get_by_label("Find").fill("disc cut")
    expect(page.locator("#position")).to_have_text("1 to 39 of 39, found among 40")


def test_after_back_the_controls_match_the_page(drawn, tmp_path, visit):
    page = visit(run_page(tmp_path, [row("a"), row("ab", status="review"), row("b")], [drawn | row("a")]))
    page.locator("summary").click(), page.locator("[value=consensus]").uncheck()
    page.get_by_label("Find").fill("b"), page.get_by_label("Status").select_option("ok")
    page.goto(write(tmp_path / "other.html", "<link rel=icon href=data:,>").as_uri()), page.go_back()
    expect(page.get_by_label("Find")).to_have_value("b")
    expect(page.locator("#body td:first-child")).to_have_text(["b"])
    assert page.locator("[data-layer=consensus]").is_visible() == page.locator("[value=consensus]").is_checked()


def test_a_run_with_patients_names_its_tables(photos, tmp_path, visit):
    table = write(photos / "t.csv", "photo,patient,eye,visit\na/1.jpg,P1,R,1\na/1.JPEG,P1,L,1\nb/1.jpg,P1,R,2")
    cupdisc.predict(table, tmp_path / "out", masks=False)
    page = visit(tmp_path / "out/report.html")
    assert all(words in page.inner_text("main") for words in ("participants.csv", "Asymmetry", "change.csv"))
    expect(page.locator("#body [data-key=patient]")).to_have_text(["P1"] * 3)


def test_plain_structures_are_drawn_in_pieces_with_whole_bands_and_distinct_recurrences(tmp_path, visit):
    task = task_for(["wall", "core", MARKUP], nested=True)
    final = [np.maximum(blob(6, 10, 5), blob(16, 10, 2)), blob(6, 10, 4.5), blob(0, 0, -9)]
    steps = [np.subtract(final, 2), np.subtract(final, 1), final, final]
    result, source = result_of(task, SHAPE, [final], steps, ["set/ann"]), picture(tmp_path / "p.png")
    cells = result.row() | {"photo": "p.png", "name": "p.png"}
    page = visit(run_page(tmp_path, [cells], [view_of(result, source) | cells], task))
    expect(page.locator("summary")).to_contain_text(f"{MARKUP} area 0 px²")
    paths = page.locator("[data-layer=consensus] path:not(.casing)")
    assert [path.get_attribute("d").count("M") for path in paths.all()] == [2, 1, 0]
    labels = page.locator("label", has_text="Recurrence")
    assert [text.split(":")[0].strip() for text in labels.all_inner_texts()] == [
        "Recurrence 1",
        "Recurrence 2",
        "Recurrences 3 to 4",
    ]
    assert len({layer.get_attribute("color") for layer in page.locator("[data-layer^=recurrence]").all()}) == 3
    # Between the two outlines, at 10.75 of 20 cells, both bands cover the picture.
    covered = "paths => paths.some(path => path.isPointInFill(new DOMPoint(53.75, 50)))"
    page.get_by_role("checkbox", name="Band").check()
    assert page.locator("[data-layer=band] path").evaluate_all(covered)
    assert not page.locator("[data-layer=band] path").evaluate_all(covered.replace("53.75", "30"))


def test_raters_keep_one_colour_and_namesakes_are_told_apart(tmp_path, visit):
    lines = ["photo,rater,mask"]
    for seed, (patient, raters) in enumerate({"P1": "abc", "P2": "bc"}.items()):
        picture(tmp_path / f"in/{patient}/OD.png", seed), mask(tmp_path / f"tool/{patient}/OD.png", LEFT)
        for size, rater in enumerate(raters):
            mask(tmp_path / f"in/{patient}{rater}.png", box(2, 9 + size, seed, 15))
            lines.append(f"{patient}/OD.png,{rater},{patient}{rater}.png")
    table = write(tmp_path / "in/m.csv", "\n".join(lines))
    cupdisc.compare_raters(table, tmp_path / "raters", structures="x")
    cupdisc.evaluate(table, tmp_path / "scores", structures="x", predictions=tmp_path / "tool")
    for folder in ("raters", "scores"):
        page = visit(tmp_path / folder / "report.html")
        assert sorted(page.locator("summary b").all_inner_texts()) == ["P1/OD.png", "P2/OD.png"]
        colours = {
            (label.text_content().split(":")[0].strip(), card.locator(f"[data-layer={key}]").get_attribute("color"))
            for card in page.locator(".view").all()
            for label in card.locator("label:has([value^=rater])").all()
            if (key := label.locator("input").get_attribute("value"))
        }
        assert len(colours) == len(dict(colours)) == len(set(dict(colours).values())) == 3
    expect(page.locator("h1")).to_have_text("Evaluation of tool on in")


@pytest.mark.parametrize(("calibrated_on", "watched"), [([], "training"), (["a photo"], "validation")])
def test_the_training_page_draws_each_stage_and_says_what_was_watched(model, tmp_path, visit, calibrated_on, watched):
    history = [{"step": 5, "locator_loss": 2.0}]
    history += [
        {"step": k, f"{stage}_loss": 1 / k, "cup_dice": 80.0} for stage in ("teacher", "segmenter") for k in (1, 2)
    ]
    page = visit(
        write_training_page(tmp_path / "t.html", replace(model.card, history=history, calibrated_on=calibrated_on), {})
    )
    stages = [
        title for stage in ("Teacher", "Segmenter") for title in (f"{stage}: loss", f"{stage}: Dice on {watched} crops")
    ]
    expect(page.locator("figcaption")).to_have_text(["Locator: loss", *stages])
    assert ("validation" in page.inner_text("main")) == bool(calibrated_on)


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
        key = view.get_by_role("checkbox", name="=1+1").get_attribute("value")
        expect(view.locator(f"[data-layer={key}]")).to_have_class("line off")
