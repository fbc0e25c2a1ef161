"""Time each command and its Python function on a small and a large input, beside a peer where there is one.

    python benchmarks/timings.py DATA [commands] [start] [cohort] [large] [staple]

DATA holds riga with its manifest. Run it on an idle machine, and read the ratios rather than the seconds.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from itertools import count, cycle, islice
from pathlib import Path

import cv2
import numpy as np
import psutil
import SimpleITK as sitk
import simplejpeg

import cupdisc
from cupdisc.api.predict import EXAMPLE
from cupdisc.datasets.manifest import write_manifest
from cupdisc.fusion import Drawings, staple
from cupdisc.parallel import in_parallel

COMMAND = Path(sys.executable).with_name("cupdisc")


def seconds(job, *arguments, **options):
    start = time.perf_counter()
    job(*arguments, **options)
    return time.perf_counter() - start


def watched(*command):
    """A command's seconds, and the peak megabytes of it and its workers together."""
    start, peak = time.perf_counter(), 0
    with psutil.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        for tick in count():
            if process.poll() is not None:
                break
            if tick % 50 == 25:
                family = [process, *process.children(recursive=True)]
                peak = max(
                    peak, sum(getattr(member.as_dict(["memory_info"])["memory_info"], "rss", 0) for member in family)
                )
            time.sleep(0.005)
    if process.returncode:
        raise SystemExit(f"{command} failed")
    return time.perf_counter() - start, peak / 1e6


class Timings:
    def __init__(self, data, work):
        self._work, self._numbers = work, count()
        self._records = cupdisc.read_datasets([data / "riga"]).records

    def _new(self):
        return self._work / str(next(self._numbers))

    def _copies(self, photos, number):
        folder = self._new()
        folder.mkdir()
        for index, photo in enumerate(islice(cycle(photos), number)):
            (folder / f"{index}{photo.suffix}").symlink_to(photo)
        return folder

    def _dataset(self, number):
        photos = self._copies([record.photo for record in self._records], number)
        pairs = zip(range(number), cycle(self._records))
        write_manifest(
            [replace(record, photo=photos / f"{index}.jpg") for index, record in pairs], photos / "manifest.csv"
        )
        return photos / "manifest.csv"

    def commands(self):
        jobs = {
            "predict": cupdisc.predict,
            "check": lambda manifest, out: cupdisc.check(manifest),
            "convert": cupdisc.convert,
            "measure": cupdisc.measure_masks,
            "raters": cupdisc.compare_raters,
            "fuse --method staple": lambda manifest, out: cupdisc.fuse(manifest, out, method="staple"),
            "evaluate --split all": lambda manifest, out: cupdisc.evaluate(manifest, out, split="all"),
        }
        manifests = {number: self._dataset(number) for number in (16, 166)}
        for name, function in jobs.items():
            for number, manifest in manifests.items():
                shell, _ = watched(
                    COMMAND, *name.split(), manifest, *([] if name == "check" else ["--out", self._new()])
                )
                python = seconds(function, manifest, self._new())
                print(f"{name:22}{number:5} photos: command {shell:5.1f} s, Python {python:5.1f} s")
        print(f"check, 1,660 photos: command {watched(COMMAND, 'check', self._dataset(1660))[0]:.1f} s")

    def start(self):
        pairs = {
            "--help against importing typer": (lambda: [COMMAND, "--help"], "import typer"),
            "one photo against importing its libraries": (
                lambda: [COMMAND, "predict", EXAMPLE, "--out", self._new()],
                "import onnxruntime, numpy, PIL.Image, cv2",
            ),
        }
        for name, (command, peer) in pairs.items():
            rounds = [(watched(*command())[0], watched(sys.executable, "-c", peer)[0]) for _ in range(7)]
            ours, theirs = map(statistics.median, zip(*rounds, strict=True))
            print(f"{name}: {ours:.2f} s and {theirs:.2f} s, {ours / theirs:.2f} times")

    def cohort(self):
        for number in (2000, 20_000):
            photos = self._copies([record.photo for record in self._records], number)
            took, peak = watched(COMMAND, "predict", photos, "--out", self._new())
            print(f"{number} photos: {1000 * took / number:.1f} ms each, peak {peak:.0f} MB")

    def large(self):
        kinds = {
            "3 megapixel PNG": (".png", (2048, 1536), 200, lambda photo: cv2.imread(photo)),
            "24 megapixel JPEG": (".jpg", (6000, 4000), 100, lambda photo: simplejpeg.decode_jpeg(photo.read_bytes())),
        }
        for name, (suffix, size, number, decode) in kinds.items():
            sources = [self._new().with_suffix(suffix) for _ in range(4)]
            for source, record in zip(sources, self._records[::40], strict=False):
                pixels = cv2.resize(cv2.imread(record.photo), size, interpolation=cv2.INTER_CUBIC)
                cv2.imwrite(
                    source, cv2.add(pixels, np.random.default_rng(0).integers(3, size=pixels.shape, dtype=np.uint8))
                )
            photos = self._copies(sources, number)
            ours = watched(COMMAND, "predict", photos, "--out", self._new())[0]
            floor = seconds(lambda photos=photos, decode=decode: sum(map(len, in_parallel(decode, photos.iterdir()))))
            print(f"{name}: {1000 * ours / number:.0f} ms each, {ours / floor:.2f} times its decoding")

    def staple(self):
        ours = theirs = 0
        for record in self._records[::40]:
            shape = cv2.imread(record.photo).shape[:2]
            masks = np.stack(
                [source.read(shape).on((slice(0, shape[0]), slice(0, shape[1]))) for source in record.sources.values()]
            )
            ours += seconds(staple, Drawings(masks))
            for structure in masks.swapaxes(0, 1):
                theirs += seconds(sitk.STAPLE, [sitk.GetImageFromArray(mask.astype(np.uint8)) for mask in structure])
        print(f"staple on whole masks: {ours:.2f} s, SimpleITK {theirs:.2f} s, {theirs / ours:.0f} times faster")


if __name__ == "__main__":
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    data, *names = sys.argv[1:]
    with tempfile.TemporaryDirectory() as folder:
        timings = Timings(Path(data), Path(folder))
        for name in names or [name for name in vars(Timings) if not name.startswith("_")]:
            getattr(timings, name)()
