"""Keeping a run's masks in step with its decisions. The model's own are put by first, so that undo brings them back."""

from cupdisc.batch.edits import is_untouched, path_of
from cupdisc.batch.exports import mask_files
from cupdisc.batch.journal import Journal, Record
from cupdisc.batch.stored import is_mask, replace_masks, stored_mask
from cupdisc.datasets.grading import Grading, whole_picture
from cupdisc.files import checksum
from cupdisc.images.storage import open_image, read_bytes
from cupdisc.review.ledger import Decision, Ledger
from cupdisc.task import Task


def model_grading(journal: Journal, ledger: Ledger, record: Record, task: Task) -> Grading | None:
    """None if the run has no mask of the model's own for this photo."""
    if (record.reading or {}).get("status") == "refused":
        return None
    # In this order, as another process may put it by and replace it in between.
    untouched = all(is_untouched(journal.folder, record, written) for written in record.files if is_mask(written[0]))
    stored, name = stored_mask(journal.folder, record, task) if untouched else None, _name(journal, record)
    return ledger.grading(name) if ledger.noted(name) else stored


def lay_masks(journal: Journal, ledger: Ledger, record: Record, task: Task, decision: Decision | None) -> bool:
    """Returns False if a file that a person has edited is in the way. It is left as it is."""
    own = decision if decision and decision.verdict != "accepted" else None
    name, note = _name(journal, record), f"masks {record.id}"
    put_by = ledger.noted(name)
    if not (own or put_by):
        return True
    laid, wanted = ledger.noted(note) or {}, [name, own and own.id]
    if laid.get("done") == [wanted, record.files]:
        return True
    grading = ledger.grading(own.id if own else name)
    shape = own.fact("shape") if own else put_by["shape"]
    files = list(mask_files(task, grading.masks, grading.window, shape, "masks")) if grading else []
    places = [*(written for written in record.files if is_mask(written[0])), *(list(file[:2]) for file in files)]
    paths = [path for place in places if (path := path_of(journal.folder, record, place)).is_file()]
    ours = [*(written[2:] for written in record.files), *laid.get("checksums", [])]
    if any(checksum(path.read_bytes()) not in ours for path in paths):
        return False
    with ledger.writing():
        if not put_by:
            if original := model_grading(journal, ledger, record, task):
                ledger.keep_grading(name, original)
            ledger.note(name, {"shape": original and open_image(read_bytes(paths[0]), paths[0]).size[::-1]})
        # Noted first, so that the files are known for ours wherever we are cut short.
        ledger.note(note, {"checksums": [*ours, *(checksum(content) for *_, content in files)]})
    masks, window = (grading.masks, grading.window) if grading else (None, whole_picture((0, 0)))
    replace_masks(journal, record, task, masks, window, shape)
    ledger.note(note, {"done": [wanted, record.files]})
    return True


def _name(journal: Journal, record: Record) -> str:
    """Of the model's outline. Another photo, model or panel gives another."""
    options = journal.options
    return f"model {record.id} {(record.stamp or [])[:2]} {options['model_identity']} {options['panel']}"
