"""Time each command on a small and a large input, beside a peer where there is one.

    python benchmarks/timings.py DATA [start] [cohort] [large] [commands] [staple] [training]

DATA holds riga with its manifest. All but `training` run by default. Run it on an idle machine, and read the ratios
rather than the seconds.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from dataclasses import replace
from functools import partial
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
DEFAULT = ("start", "cohort", "large", "commands", "staple")
SIZES = (16, 166)
PLAIN = "organ,lesion"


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


def opening(*command):
    """The seconds until a review's page answers."""
    start = time.perf_counter()
    with subprocess.Popen(
        list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as process:
        try:
            address = next(word for line in process.stdout for word in line.split() if "//127.0.0.1:" in word)
            direct = urllib.request.ProxyHandler({})
            urllib.request.build_opener(direct, urllib.request.HTTPCookieProcessor()).open(address).read()
            return time.perf_counter() - start
        finally:
            process.kill()


def show(name, times):
    print(f"{name:48}", *(f"{took:6.2f} s" for took in times))


def decoding(photos, decode):
    return seconds(lambda: sum(map(len, in_parallel(decode, photos.iterdir()))))


def decode_jpeg(photo):
    return simplejpeg.decode_jpeg(photo.read_bytes())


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

    def _each(self, name, inputs, *options):
        """Time a command on each input, and return the seconds and the folders."""
        outs = [self._new() for _ in inputs]
        words = ([*name.split(), given, *options, "--out", out] for given, out in zip(inputs, outs, strict=True))
        times = [watched(COMMAND, *(line[:-2] if line[0] == "check" else line))[0] for line in words]
        show(name, times)
        return times, outs

    def _plain(self):
        return [cupdisc.synthesise(self._new(), number, structures=PLAIN) for number in SIZES]

    def commands(self):
        manifests = [self._dataset(number) for number in SIZES]
        print(f"{'Photos':48}", *(f"{number:8}" for number in SIZES))
        predicting, runs = self._each("predict", manifests)
        evaluating, _ = self._each("evaluate --split all", manifests)
        for name in ("check", "convert", "measure", "raters", "fuse --method staple"):
            self._each(name, manifests)
        two = ["evaluate", "--split", "all", "--model", "bundled", "--predictions"]
        pairs = zip(runs, manifests, strict=True)
        show("evaluate, two at once", [watched(COMMAND, *two, *pair, "--out", self._new())[0] for pair in pairs])
        show("report --share", [watched(COMMAND, "report", run, "--share")[0] for run in runs])
        show("review, to its page", [opening(COMMAND, "review", run, "--rater", "a", "--no-browser") for run in runs])
        show("synth", [watched(COMMAND, "synth", "--photos", size, "--out", self._new())[0] for size in SIZES])
        plain = self._plain()
        for name in ("check", "measure", "raters", "fuse --method staple"):
            self._each(f"{name} --structures {PLAIN}", plain)
        for name, function in {"predict": cupdisc.predict, "evaluate": partial(cupdisc.evaluate, split="all")}.items():
            show(f"{name}, from Python", [seconds(function, manifest, self._new()) for manifest in manifests])
        print(f"evaluate over predict: {evaluating[-1] / predicting[-1]:.2f} times")

    def training(self):
        """With what needs a model of the present format, or of plain structures. It takes minutes."""
        eyes, plain = [cupdisc.synthesise(self._new(), number) for number in SIZES], self._plain()
        for name, manifests in {"eyes": eyes, PLAIN: plain}.items():
            print(f"{f'Synthetic {name}':48}", *(f"{number:8}" for number in SIZES))
            models = [self._new().with_suffix(".cupdisc") for _ in manifests]
            pairs = zip(manifests, models, strict=True)
            show(
                "train, an epoch",
                [watched(COMMAND, "train", data, "--epochs", 1, "--out", to)[0] for data, to in pairs],
            )
            for command in ("evaluate --split all", "fuse --method self"):
                self._each(command, manifests, "--model", models[-1])
        self._each("predict", plain, "--model", models[-1])
        self._each("compare --methods vote --epochs 1", plain)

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
        for number in (500, 5000):
            photos = self._copies([record.photo for record in self._records], number)
            took, peak = watched(COMMAND, "predict", photos, "--out", self._new())
            ratio = took / decoding(photos, decode_jpeg)
            print(f"{number} photos: {1000 * took / number:.1f} ms each, {ratio:.2f} times decoding, {peak:.0f} MB")

    def large(self):
        kinds = {
            "3 megapixel PNG": (".png", (2048, 1536), 200, cv2.imread),
            "24 megapixel JPEG": (".jpg", (6000, 4000), 100, decode_jpeg),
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
            floor = decoding(photos, decode)
            print(f"{name}: {1000 * ours / number:.0f} ms each, {ours / floor:.2f} times its decoding")

    def staple(self):
        ours = theirs = 0
        for record in self._records[::40]:
            shape = cv2.imread(record.photo).shape[:2]
            masks = np.stack(
                [
                    source.read(shape, record.task).on((slice(0, shape[0]), slice(0, shape[1])))
                    for source in record.sources.values()
                ]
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
        for name in names or DEFAULT:
            getattr(timings, name)()
