import cupdisc
from cupdisc.cli.options import Datasets, Fusion, Model, Out, Overwrite


def command(
    datasets: Datasets, out: Out, method: Fusion = "majority", model: Model = None, overwrite: Overwrite = False
) -> None:
    """Merge the raters' outlines into one."""
    print(f"Wrote {cupdisc.fuse(datasets, out, method=method, model=model, overwrite=overwrite)}.")
