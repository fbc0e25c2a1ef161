"""The page in Chromium, and what is on disk afterwards."""

import io
import os
import re
import shutil
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import psutil
import pytest
from PIL import Image
from plain_helpers import LEFT, MIDDLE, mask, opened, picture
from playwright.sync_api import expect

import cupdisc
from cupdisc.api.predict import EXAMPLE
from helpers import DISC, corners, labels, overlap, photo, rows, save, write

MARKUP = "<b id=planted>&amp;" if os.name == "posix" else "&amp;"
expect.set_options(timeout=20_000)


class Tab:
    def __init__(self, page):
        self.page, self.ratio = page, page.locator("#values output")

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def click(self, name):
        self.page.get_by_role("button", name=re.compile(rf"(?<!\w){re.escape(name)}")).click()

    def shows(self, name):
        expect(self.page.locator("#photo[aria-busy=false] h1")).to_have_text(name)

    def says(self, where, text):
        expect(self.page.locator(f"#{where}")).to_contain_text(text)

    def lists(self, *names):
        expect(self.page.locator("#grid .caption span")).to_have_text(list(names))

    def on_screen(self, x, y):
        script = "(svg, [x, y]) => new DOMPoint(x, y).matrixTransform(svg.getScreenCTM()).toJSON()"
        found = self.page.locator("#stage svg").evaluate(script, [float(x), float(y)])
        return found["x"], found["y"]

    def drag(self, *points, release=True):
        """Through these places on the photo."""
        first, *others = (self.on_screen(*point) for point in points)
        self.page.mouse.move(*first), self.page.mouse.down()
        for point in others:
            self.page.mouse.move(*point)
        if release:
            self.page.mouse.up()

    def pixels(self):
        return np.asarray(Image.open(io.BytesIO(self.page.locator("#stage").screenshot())).convert("RGB"), int)

    def ring(self, structure):
        path = self.page.locator(f"#stage [data-layer=structure{structure}] path").last.get_attribute("d")
        return np.array([point.split(",") for point in path.strip("MZ").split()], float)


def is_an_error(message):
    """Chromium also logs what a server that we killed does not answer, and the polls that its successor refuses."""
    refused = "403" in message.text and "/api/progress" in message.location["url"]
    return message.type == "error" and not (refused or "net::ERR_" in message.text)


@pytest.fixture
def tab(browser):
    """Opens tabs, and afterwards fails if any logged an error, asked another host, or took a name for markup."""
    context, trouble = browser.new_context(viewport={"width": 1200, "height": 720}), []
    context.on("weberror", lambda error: trouble.append(error.error))
    context.on("console", lambda message: is_an_error(message) and trouble.append(message.text))
    context.on("request", lambda one: one.url.startswith(("http://127.0.0.1:", "data:")) or trouble.append(one.url))

    def open_tab(server):
        page = context.new_page()
        page.goto(server.address)
        return Tab(page)

    yield open_tab
    assert trouble == [] and not any(page.locator("#planted").count() for page in context.pages)
    context.close()


def kill(server):
    process = psutil.Process(server.pid)
    process.suspend()
    for one in (*process.children(recursive=True), process):
        one.kill()
    server.wait()


def table(run):
    return {Path(row["photo"]).name: row for row in rows(run / "measurements.csv")}


def test_a_run_is_reviewed_by_mouse_and_survives_a_kill(study, serve, tab):
    run, before = study / "run", table(study / "run")
    server = serve(run, "--rater", MARKUP)
    ann = tab(server)
    page = ann.page
    expect(page.locator("#grid .caption span").first).to_have_text("blank.png")
    page.get_by_label("Sort").select_option("name"), page.get_by_label("Patient or name").fill("7")
    ann.lists("later.jpg", "left.jpg", "right.jpg")
    ann.click("left.jpg"), ann.shows("left.jpg")
    expect(page.locator("#related .caption span")).to_have_text(["Right · 1", "Left · 2"])
    expect(ann.ratio).to_have_text(f"{float(before['left.jpg']['vcdr']):.2f}")

    plain = ann.pixels()
    page.get_by_label("Red-free").check(), page.get_by_label("Brightness").fill("4")
    lit = ann.pixels()
    assert (
        np.median(np.ptp(lit, 2)) == 0 < np.median(np.ptp(plain, 2)) and lit[..., 1].mean() > plain[..., 1].mean() + 15
    )

    disc, cup = ann.ring(0), ann.ring(1)
    home, view = ann.on_screen(0, 0), page.locator("#stage svg").get_attribute("viewBox")
    page.mouse.move(*ann.on_screen(*cup.mean(0))), page.mouse.wheel(0, -300)
    expect(page.locator("#stage svg")).not_to_have_attribute("viewBox", view)
    zoomed = ann.on_screen(0, 0)
    ann.drag(cup.mean(0), cup.mean(0) + 4)  # Off any outline, it pans.
    assert zoomed[1] < home[1] and ann.on_screen(0, 0)[1] > zoomed[1] and np.array_equal(ann.ring(1), cup)
    ann.click("Whole"), ann.click("Whole")
    assert ann.on_screen(0, 0) == home

    top = cup[cup[:, 1].argmin()]
    ann.drag(top, top - (0, 5), (top[0], disc[:, 1].min() - 12), release=False)
    expected = (cup[:, 1].max() - disc[:, 1].min()) / np.ptp(disc[:, 1])  # The cup stops at the disc's top.
    page.wait_for_function(f"() => Math.abs(document.querySelector('output').value - {expected}) < 0.025")
    page.mouse.up()
    assert ann.ring(1)[:, 1].min() >= disc[:, 1].min() - 0.01 and np.array_equal(ann.ring(0), disc)
    assert ann.ring(1)[:, 1].max() == pytest.approx(cup[:, 1].max(), abs=0.1)
    ann.click("Undo")
    assert np.array_equal(ann.ring(1), cup)
    ann.press("y"), ann.says("values", "model")
    shown = ann.ratio.inner_text()
    ann.click("Save the correction"), ann.shows("right.jpg")
    ann.click("Exclude"), page.get_by_label("Another reason").press_sequentially(f"1 {MARKUP}"), ann.press("Enter")
    expect(page.locator("#grid .badge")).to_have_text(["Corrected", "Excluded"])
    ann.click("Accept these 1"), ann.says("done", "3 of 4")
    kill(server)

    again = tab(serve(run, "--rater", "Bo"))
    again.lists("blank.png"), again.says("done", "3 of 4"), again.says("state", "Decisions are saved")
    after = table(run)
    assert [after[f"{name}.jpg"]["decision"] for name in ("left", "right", "later")] == [
        "corrected",
        "excluded",
        "accepted",
    ]
    assert float(after["left.jpg"]["vcdr"]) == pytest.approx(float(shown), abs=0.0051)
    assert after["right.jpg"]["decided_by"] == MARKUP and MARKUP in after["right.jpg"]["reason"]
    assert after["later.jpg"].items() >= before["later.jpg"].items()


def test_a_run_is_reviewed_by_keyboard_alone_and_an_edit_outlives_its_server(study, serve, tab):
    run, before = study / "run", table(study / "run")
    server = serve(run, "--rater", "Ann")
    ann = tab(server)
    expect(ann.page.locator("#grid .caption")).to_have_count(4)
    blank, first, second, third = ann.page.locator("#grid .caption span").all_inner_texts()
    ann.press("x", "5"), ann.says("done", "1 of 4")
    ann.press("?"), ann.says("keys", "Red-free"), ann.press("Escape", "Enter"), ann.shows(first)
    ann.press("u"), ann.shows(second)
    ann.press("a"), ann.shows(third)
    ann.press("z"), ann.shows(second), ann.says("history", "Withdrawn")
    ann.press("ArrowRight"), ann.shows(third)
    cup = ann.ring(1)
    ann.press("2", ".", *["ArrowUp"] * 12, "Shift+ArrowLeft")
    edited = ann.ring(1)
    assert np.ptp(edited[:, 1]) > np.ptp(cup[:, 1]) + 2

    kill(server)
    ann.press("a"), ann.says("trouble", "Not saved"), ann.says("unsaved", "1 edit")
    assert np.array_equal(ann.ring(1), edited)
    server = serve(run, "--rater", "Ann", "--port", urlsplit(server.address).port)
    tab(server).lists(second, third)
    ann.page.bring_to_front(), ann.press("a"), ann.says("done", "3 of 4")
    expect(ann.page.locator("#unsaved")).to_be_hidden()
    kill(server)

    cupdisc.draw_report(run)
    after = table(run)
    assert (after[blank]["status"], after[blank]["reason_code"]) == ("excluded", "the_wrong_kind_of_picture")
    assert (after[first]["vcdr"], after[first]["disc_area_px2"]) == ("", before[first]["disc_area_px2"])
    assert after[second]["decision"] == ""
    assert float(after[third]["cup_height_px"]) == pytest.approx(np.ptp(edited[:, 1]), abs=1)


def test_a_click_finds_a_missed_disc_and_two_tabs_cannot_undo_each_other(tmp_path, serve, tab, example, monkeypatch):
    with monkeypatch.context() as patch:  # So that it is missed whatever the model.
        patch.setattr("cupdisc.tasks.fundus.locator.search.Locator.candidates", lambda *_: iter(()))
        assert cupdisc.predict(shutil.copy(EXAMPLE, tmp_path / f"{MARKUP}.jpg"), tmp_path / "run").refused == 1
    server = serve(tmp_path / "run", "--rater", "Ann")
    first, second = tab(server), tab(server)
    for one in (first, second):
        one.page.bring_to_front(), one.click(MARKUP), one.shows(f"{MARKUP}.jpg")
    second.page.mouse.click(*second.on_screen(example.measurements.disc_x + 9, example.measurements.disc_y - 9))
    second.says("unsaved", "1 edit")
    first.page.bring_to_front(), first.press("x", "1"), first.says("done", "1 of 1")
    second.page.bring_to_front(), second.press("a"), second.says("question", "Excluded: blurred")
    second.click("Save mine over it"), second.says("grid", "Corrected"), second.press("Enter")
    expect(second.page.locator("#history li")).to_contain_text(["Corrected", "Excluded"])
    kill(server)
    (row,) = rows(cupdisc.draw_report(tmp_path / "run").with_name("measurements.csv"))
    assert float(row["vcdr"]) == pytest.approx(example.measurements.vcdr, abs=0.03)
    assert (row["status"], row["vcdr_low"], row["model_vcdr"]) == ("ok", "", "")


def test_a_disc_is_graded_from_nothing(tmp_path, serve, tab):
    photo(tmp_path / "set/p.png"), save(tmp_path / "set/m.png", labels())
    write(tmp_path / "set/manifest.csv", "photo,rater,mask\np.png,r1,m.png")
    ann = tab(server := serve(tmp_path / "set", "--rater", "Ann"))
    ann.click("p.png"), ann.shows("p.png")
    assert not ann.page.locator("#stage .layers path[d^=M]").count()
    ann.press("a"), ann.says("trouble", "No disc is drawn")
    ann.drag(*corners(*DISC, count=24)), ann.says("hint", "cup"), ann.says("confirm", "with no cup")
    ann.click("Ellipse"), ann.drag((60, 46), (80, 64)), ann.says("hint", "reshape")
    in_the_way = write(tmp_path / "set/review/masks", "")  # So that the disk refuses.
    ann.click("Save"), ann.says("trouble", "masks"), ann.says("unsaved", "1 edit"), ann.says("done", "0 of 1")
    in_the_way.unlink(), ann.click("Try again"), ann.says("done", "1 of 1")
    kill(server)
    (disc, cup), _ = opened(tmp_path / "set/review")["p.png", "Ann"]
    assert overlap(disc, labels() > 0) > 0.98 and overlap(cup, labels(cup=(70, 55, 10, 9)) == 2) > 0.96


def test_plain_structures_are_drawn_in_pieces_and_adjudicated(tmp_path, serve, tab):
    folder = tmp_path / "set"
    (
        picture(folder / "p.png"),
        picture(folder / "q.png", 1),
        mask(folder / "a.png", LEFT),
        mask(folder / "b.png", MIDDLE),
    )
    lines = f"photo,rater,mask\np.png,r1,a.png\np.png,{MARKUP},a.png\nq.png,r1,a.png\nq.png,{MARKUP},b.png"
    write(folder / "manifest.csv", lines)
    ann = tab(server := serve(folder, "--rater", "Ann", "--structures", "spot"))
    ann.click("p.png"), ann.shows("p.png"), ann.press("e")
    ann.drag((2, 4), (18, 20)), ann.drag((28, 8), (36, 16)), ann.says("structures", "2 pieces")
    ann.press("w"), ann.drag(*corners(10, 12, 3, 3, count=12)), ann.press("a"), ann.shows("q.png")
    ann.click("Save: nothing is there"), ann.says("done", "2 of 2")
    kill(server)
    drawn = opened(folder / "review")
    spots = drawn["p.png", "Ann"][0][0]
    assert spots[12, [0, 4, 10, 15, 22, 32]].tolist() == [False, True, False, True, False, True]
    assert not drawn["q.png", "Ann"][0].any()

    cy = tab(server := serve(folder, "--rater", "Cy", "--mode", "adjudicate"))
    cy.lists("q.png", "p.png"), cy.press("Enter"), cy.shows("q.png")
    expect(cy.page.locator("#raters b")).to_have_text(["280", "nothing", "150"])
    cy.press("t", "a"), cy.says("done", "1 of 2")
    kill(server)
    fused = cupdisc.fuse(folder / "review", tmp_path / "fused")
    (reference,) = (row["mask"] for row in rows(fused) if row["photo"].endswith("q.png"))
    assert np.array_equal(Image.open(fused.parent / reference), MIDDLE)
