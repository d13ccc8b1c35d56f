"""Regions: masks from an atlas, narrowed to the voxels that show every contrast of a conjunction."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from pystim.analyses.fmri.first_level import Estimates
from pystim.analyses.fmri.images import Array, Grid, onto_grid, read_volume
from pystim.analyses.fmri.options import Options
from pystim.errors import PystimError

REGION = re.compile(r"(?:(?P<name>[^=/\\]+)=)?(?P<file>.+?)(?::(?P<labels>\d+(?:,\d+)*))?")


def read_masks(grid: Grid, options: Options, notes: list[str]) -> dict[str, Array]:
    masks: dict[str, Array] = {}
    for text in options.region:
        if not (match := REGION.fullmatch(text.strip())):
            raise PystimError("--region is empty. Write it as NAME=FILE.")
        path = Path(match["file"].strip()).expanduser()
        values, own = read_volume(path)
        if match["labels"]:
            labels = list(map(int, match["labels"].split(",")))
            if absent := [label for label in labels if label not in values.round()]:
                raise PystimError(
                    f"{path} has no voxel with the label {absent[0]}. Check the atlas's list of labels."
                )
            mask = np.isin(values.round(), labels)
        elif len(np.unique(values[values != 0].round(4))) <= 1:
            mask = values != 0
        elif options.atlas_threshold is not None:
            if options.atlas_threshold < 1 < values.max() - 0.01:
                raise PystimError(
                    f"{path} holds values up to {values.max():g}, and --atlas-threshold is "
                    f"{options.atlas_threshold:g}. For percentages give it as "
                    f"{100 * options.atlas_threshold:g}; for labels write NAME={path}:3,4."
                )
            mask = values >= options.atlas_threshold
        else:
            raise PystimError(
                f"{path} holds values up to {values.max():g}, so it is no plain mask. For probabilities add "
                f"--atlas-threshold; for labels write NAME={path}:3,4."
            )
        name = (match["name"] or path.name.partition(".nii")[0]).strip()
        masks[name] = masks.get(name, False) | onto_grid(mask, own, grid, path, notes)
    return masks


def average(
    people: Sequence[Estimates], regions: Mapping[str, Array], contrasts: Sequence[str]
) -> pd.DataFrame:
    """Each participant's mean effect in each region, over the voxels that the participant has."""
    rows = [
        {
            "participant": person.participant,
            "region": region,
            "contrast": name,
            "estimate": person.effects[name][inside].mean(dtype=float),
            "voxels": inside.sum(),
        }
        for region, mask in regions.items()
        for person in people
        if (inside := mask & person.mask).any()
        for name in contrasts
    ]
    return pd.DataFrame(rows, columns=["participant", "region", "contrast", "estimate", "voxels"])
