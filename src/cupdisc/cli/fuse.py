import cupdisc
from cupdisc.cli.options import Datasets, Fusion, Model, Nested, Out, Overwrite, Panel, Structures, Window, listed


def command(
    datasets: Datasets,
    out: Out,
    method: Fusion = "majority",
    model: Model = None,
    panel: Panel = None,
    structures: Structures = None,
    nested: Nested = False,
    window: Window = None,
    overwrite: Overwrite = False,
) -> None:
    """Merge the raters' outlines into one."""
    manifest = cupdisc.fuse(
        datasets,
        out,
        method=method,
        model=model,
        panel=listed(panel),
        structures=structures,
        nested=nested,
        window=window,
        overwrite=overwrite,
    )
    print(f"Wrote {manifest}.")
