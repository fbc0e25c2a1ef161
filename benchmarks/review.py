"""Time `cupdisc review` on a large run, in Chromium: to open, and to show the next photo.

    python benchmarks/review.py PHOTOS [COUNT]

The photos in the folder PHOTOS are measured once, and the run's journal then lists them over and over, up to COUNT
(100,000). Run it on an idle machine.
"""

import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from itertools import cycle
from pathlib import Path

import psutil
from playwright.sync_api import sync_playwright

import cupdisc
from cupdisc.batch.journal import open_journal
from cupdisc.files import visible_files
from cupdisc.parallel import cores

MOST_MEASURED, PRESSES = 60, 30
SECONDS_A_PHOTO = 0.7  # A quick grader's look.
# From the key's press until the browser has painted the next photo.
TIMED_PRESS = """key => new Promise(resolve => {
    const [began, position] = [performance.now(), document.getElementById("position")];
    new MutationObserver((_, observer) => {
        observer.disconnect();
        requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - began)));
    }).observe(position, { childList: true });
    document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
})"""


def large_run(photos, out, count):
    cupdisc.predict(list(visible_files(photos))[:MOST_MEASURED], out)
    with open_journal(out) as journal, journal:
        measured = list(journal.records())
        for place, record in zip(range(len(measured), count), cycle(measured)):
            about = record.about | {"photo": f"{place}.jpg", "patient": str(place // 4), "visit": str(place % 2)}
            quality = record.reading.get("quality")
            reading = record.reading | {"quality": quality and 0.5 + hash((place,)) % 5000 / 10_000}
            journal.save(replace(record, id=None, place=place, about=about, reading=reading))


def presses(page, key):
    times = []
    for _ in range(PRESSES):
        time.sleep(SECONDS_A_PHOTO)
        times.append(page.evaluate(TIMED_PRESS, key))
    return f"median {statistics.median(times):.0f} ms, slowest {max(times):.0f} ms"


def main(photos, count=100_000):
    with tempfile.TemporaryDirectory() as work, sync_playwright() as playwright:
        large_run(Path(photos), run := Path(work, "run"), int(count))
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1440, "height": 860})
        command = [sys.executable, "-m", "cupdisc", "review", run, "--rater", "benchmark", "--no-browser"]
        began = time.perf_counter()
        with psutil.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                address = server.stdout.readline().strip()
                print(f"{int(count):,} photos. The address is printed after {time.perf_counter() - began:.2f} s.")
                page.goto(address, wait_until="commit")
                page.wait_for_function("() => document.querySelector('#grid .caption')")
                print(f"The first photo is on the sheet after {time.perf_counter() - began:.2f} s.")
                page.wait_for_function("() => !document.querySelector('#grid .tile:not(:has(.caption))')")
                print(f"All of the sheet is, after {time.perf_counter() - began:.2f} s.")
                print(f"By then the server has used {sum(server.cpu_times()[:2]):.2f} s of processor time.")
                page.keyboard.press("Enter")
                page.wait_for_selector("#photo[aria-busy=false]")
                print(f"The next photo: {presses(page, 'ArrowRight')}.")
                print(f"Accepting one, and the next photo, while the tables are written: {presses(page, 'a')}.")
            finally:
                began = time.perf_counter()
                server.terminate()
        print(f"It stops, with the tables up to date, after {time.perf_counter() - began:.0f} s.")
    print(f"The load average was {psutil.getloadavg()[0]:.1f}, on {cores()} cores.")


if __name__ == "__main__":
    main(*sys.argv[1:])
