"""What a fundus data set means."""

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from cupdisc.datasets.annotations.outlines import Outlined
from cupdisc.datasets.cases import Case
from cupdisc.datasets.grading import Grading, Patch
from cupdisc.datasets.labelling import Labelling, Shape
from cupdisc.datasets.records import Choices, Dataset
from cupdisc.datasets.sources import LabelImage, MaskFiles
from cupdisc.errors import InputError
from cupdisc.fusion import majority
from cupdisc.geometry import Window, enclosing
from cupdisc.images.storage import is_photo_file
from cupdisc.metrics import dice
from cupdisc.tasks.fundus.data import masks as mask_files
from cupdisc.tasks.fundus.data import outlines, predictions
from cupdisc.tasks.fundus.data.conventions import Convention, assumed_convention, decide_convention
from cupdisc.tasks.fundus.data.layouts import LAYOUTS

SURROUNDING_DIAMETERS = 1.8
NOTABLE_SPILL = 0.03
LEAST_DICE_WITH_OTHERS = (70, 25)  # Disc and cup. Careful raters differ far less.
USUAL_LABELS = (
    r"(optic)?(dis[ck]|nervehead)(margin|outline|boundary|edge)?|od|onh",
    r"(optic)?cup(margin|outline|boundary|edge)?|oc|excavation",
)


class FundusLabelling(Labelling):
    layouts = LAYOUTS
    advice = "If these are not optic discs and cups, name what was drawn with --structures NAME,NAME..."
    label_advice = f"Give --disc-label and --cup-label. {advice}"

    @property
    def words(self) -> dict[str, int]:
        return {"disc": 0, "disk": 0, "cup": 1, "optic_disc": 0, "optic_cup": 1}

    def labelled(self, label: str) -> int | None:
        letters = re.sub("[^a-z]", "", label.lower())
        return next((index for index, usual in enumerate(USUAL_LABELS) if re.fullmatch(usual, letters)), None)

    def is_picture(self, path: Path) -> bool:
        return is_photo_file(path)

    def grading(self, patches: Sequence[Patch | None], where: object) -> Grading:
        return outlines.mended(patches[0], patches[1], where)

    def convention(self, paths: Sequence[Path], choices: Choices, where: str, partial: bool = False) -> Convention:
        try:
            return decide_convention(paths, choices, where)
        except InputError:
            if partial and not choices.mask_values and (assumed := assumed_convention(paths)):
                return assumed
            raise

    def read_labels(self, image: LabelImage, shape: Shape | None) -> Grading:
        painted = mask_files.painted_for(image.path, shape)
        return mask_files.of_labels(painted, image.convention, image, cup_graded=not image.ungraded)

    def read_masks(self, masks: MaskFiles, shape: Shape) -> list[Patch | None]:
        return mask_files.patches(masks, shape)

    def read_array(self, values: Any, where: str) -> Grading:
        return mask_files.of_array(values, where)

    def read_shapes(self, outlined: Outlined, shape: Shape) -> Grading:
        return outlines.of_shapes(outlined, shape, self.task)

    def convention_of_predictions(self, paths: Sequence[Path], dataset: Dataset, choices: Choices) -> Convention:
        return predictions.convention(paths, dataset, choices)

    def read_prediction(self, masks: LabelImage | MaskFiles, shape: Shape) -> Grading:
        return predictions.read(masks, shape)

    def surroundings(self, case: Case) -> Window:
        return enclosing([case.window, case.square.widened(SURROUNDING_DIAMETERS).window(*case.shape)])

    def oddities(self, case: Case) -> Iterator[str]:
        drawings = case.drawings(case.window)
        for index, (rater, grading) in enumerate(case.gradings.items()):
            source = case.record.sources[rater]
            if grading.spill > NOTABLE_SPILL:
                yield f"{source}: {grading.spill:.0%} of the cup lies outside its disc, and is cut off. Draw it inside."
            if len(case.gradings) > 1:
                others = majority(drawings.without(index)).mask
                for structure, least in enumerate(LEAST_DICE_WITH_OTHERS):
                    comparable = drawings.graded[index, structure] and drawings.graded[:, structure].sum() > 1
                    if comparable and (score := dice(drawings.masks[index, structure], others[structure])) < least:
                        yield (
                            f"{source}: the {self.task.structures[structure]} is far from the other raters' "
                            f"(Dice {score:.0f}). Check that it belongs to {case.record.photo.name}."
                        )
                        break

    def placement_check(self) -> Callable[[Case], dict[str, str]]:
        from cupdisc.tasks.fundus.misplaced import misplacement_check  # It loads the bundled model.

        return misplacement_check()
