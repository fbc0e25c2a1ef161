"""The page of `cupdisc raters`."""

from pathlib import Path

import numpy as np

from cupdisc.evaluation.raters import HOURS, RaterStudy
from cupdisc.geometry import STRUCTURES
from cupdisc.report.charts import Chart, Series, bland_altman
from cupdisc.report.pages import write_page


def write_raters_page(path: Path, study: RaterStudy) -> Path:
    degrees = ((np.arange(HOURS) + 0.5) * 360 / HOURS).tolist()
    around = [
        Chart(
            f"Where the {structure}s differ",
            "Degrees clockwise from the top",
            "Outward bias, % of the diameter",
            [
                Series("line", degrees, (100 * bias[index]).tolist(), name)
                for name, bias in study.around.items()
                if np.isfinite(bias[index]).all()
            ],
            x_step=90,
        )
        for index, structure in enumerate(STRUCTURES)
    ]
    compared = {name: pair for name, pair in study.ratios.items() if len(pair[0])}
    reach = max((float(np.abs(ours - others).max()) for ours, others in compared.values()), default=0)
    plots = [
        bland_altman(f"{name} minus the others", ours.tolist(), others.tolist(), reach)
        for name, (ours, others) in compared.items()
    ]
    pairs = {
        key: pair for pair in study.pairs for key in ((pair["rater"], pair["other"]), (pair["other"], pair["rater"]))
    }
    return write_page(path, "raters", study=study, around=around, plots=plots, pairs=pairs)
