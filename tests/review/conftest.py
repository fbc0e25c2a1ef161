import shutil
import subprocess

import numpy as np
import pytest
from PIL import Image

import cupdisc
from cupdisc.api.predict import EXAMPLE
from helpers import CUPDISC, save, write


@pytest.fixture(scope="session")
def finished_study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    example = Image.open(EXAMPLE).reduce(2)
    for name, turn in (("left.jpg", 0), ("later.jpg", 4), ("right.jpg", -4)):
        save(folder / "photos" / name, example.rotate(turn, Image.Resampling.BILINEAR), quality=92)
    save(folder / "photos/blank.png", np.full((300, 400, 3), 90, np.uint8))
    rows = ["left.jpg,7,left,1", "later.jpg,7,left,2", "right.jpg,7,right,1", "blank.png,8,left,1"]
    write(folder / "photos.csv", "photo,patient,eye,visit\n" + "".join(f"photos/{row}\n" for row in rows))
    cupdisc.predict(folder / "photos.csv", folder / "run", workers=1)
    return folder


@pytest.fixture
def study(finished_study, tmp_path):
    """A folder with photos.csv and its `run`: three photos of one patient, and a blank one that is refused."""
    return shutil.copytree(finished_study, tmp_path / "study")


@pytest.fixture
def serve():
    """Starts `cupdisc review`, and gives its process with the `address` that it printed."""
    started = []

    def start(*arguments, browser=False):
        command = [*CUPDISC, "review", *map(str, arguments), *["--no-browser"] * (not browser)]
        process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        started.append(process)
        process.address = process.stdout.readline().strip()
        assert process.address, process.stderr.read()
        return process

    yield start
    for process in started:
        process.kill()
        assert "Traceback" not in process.communicate()[1]
