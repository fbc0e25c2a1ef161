from typer import Exit

import cupdisc
from cupdisc.cli.options import Datasets, MaskValues, MissingCup, Nested, Structures, Window


def command(
    datasets: Datasets,
    structures: Structures = None,
    nested: Nested = False,
    window: Window = None,
    mask_values: MaskValues = None,
    missing_cup: MissingCup = None,
) -> None:
    """Show who graded what, and list every problem."""
    inventory = cupdisc.check(
        datasets, structures=structures, nested=nested, window=window, mask_values=mask_values, missing_cup=missing_cup
    )
    findings, width = inventory.findings, max(map(len, ["rater", *inventory.raters]))
    shown = [name for name in inventory.counts if any(counts[name] for counts in inventory.raters.values())]
    table = [
        ["rater", *shown],
        *([rater, *(str(counts[name]) for name in shown)] for rater, counts in inventory.raters.items()),
    ]
    for rater, *cells in table:
        print(
            rater.ljust(width),
            *(cell.rjust(max(len(name), 6)) for cell, name in zip(cells, shown, strict=True)),
            sep="  ",
        )
    for kind, lines in (("Note", findings.notes), ("Warning", findings.warnings), ("Error", findings.errors)):
        for line in lines:
            print(f"{kind}: {line}")
    print(f"{inventory.photos} photos: {len(findings.errors)} errors, {len(findings.warnings)} warnings.")
    if findings.errors:
        raise Exit(1)
