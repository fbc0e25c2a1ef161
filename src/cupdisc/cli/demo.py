from pathlib import Path

import cupdisc
from cupdisc.cli.options import Out, Overwrite
from cupdisc.cli.predict import conclude


def command(out: Out = Path("demo"), overwrite: Overwrite = False) -> None:
    """Segment the example photo with the bundled model."""
    conclude(cupdisc.demo(out, overwrite=overwrite))
