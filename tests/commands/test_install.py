import subprocess
import sys
import zipfile
from pathlib import Path

from helpers import rows


def test_the_built_wheel_predicts_outside_the_checkout(tmp_path):
    root = Path(__file__).parents[2]
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, root],
        check=True,
        capture_output=True,
    )
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    code = "import cupdisc; cupdisc.demo('demo'); print(cupdisc.__file__)"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path / "site", text=True).startswith(
        str(tmp_path)
    )
    assert rows(tmp_path / "site/demo/measurements.csv")[0]["status"] == "ok"
