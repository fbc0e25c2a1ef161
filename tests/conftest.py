import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings
from playwright.sync_api import sync_playwright

import cupdisc
from cupdisc.api.predict import EXAMPLE

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("CUPDISC_DATA"):
        pytest.skip("CUPDISC_DATA does not name the folder of real data")
    return Path(os.environ["CUPDISC_DATA"]).resolve()


@pytest.fixture(scope="session")
def model():
    return cupdisc.load()


@pytest.fixture(scope="session")
def example(model):
    return model.predict(EXAMPLE)


@pytest.fixture(scope="session")
def eyes(tmp_path_factory):
    """The manifest of 40 synthetic eyes. Tests only read it."""
    return cupdisc.synthesise(tmp_path_factory.mktemp("shared") / "eyes", 40)


@pytest.fixture(scope="session")
def few_eyes(tmp_path_factory):
    return cupdisc.synthesise(tmp_path_factory.mktemp("shared") / "few", 10, seed=1)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def photos(tmp_path):
    """A folder of three copies of the example, whose names would collide if folders or extensions were dropped."""
    for name in ("a/1.jpg", "a/1.JPEG", "b/1.jpg"):
        (tmp_path / "photos" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(EXAMPLE, tmp_path / "photos" / name)
    return tmp_path / "photos"
