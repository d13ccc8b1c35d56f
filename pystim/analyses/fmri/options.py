"""The options of `pystim analyze fmri`."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from pystim.validation import Checked, ConfLevel, Locations, Names, Seed


class Options(Checked):
    contrast: Names = ()
    """A contrast of trial types, as in "house - face" or "tools = (saw + drill) / 2"."""
    factor: Names = ()
    """A column of the events whose levels are a factor of the ANOVA; at most two."""
    trial_type: Names = ()
    """A trial type that belongs in the factors' cells, where others state their levels too."""
    baseline: str | None = None
    """A trial type, such as fixation, that estimates are measured from. By default, unmodeled time."""
    region: Locations = ()
    """A mask, as FILE or NAME=FILE, or labels of an atlas, as NAME=FILE:3,4. Masks of one name are joined."""
    atlas_threshold: float | None = None
    """The value from which a voxel of a probabilistic mask belongs to its region."""
    conjunction: Names = ()
    """A contrast that a region's voxels must show."""
    threshold: float = Field(3.1, gt=0, lt=8)
    """The z above which a voxel counts, and clusters form."""
    alpha: float = Field(0.05, gt=0, lt=1)
    """The family-wise error rate of clusters."""
    permutations: int = Field(2000, ge=1)
    """Sign flips of the participants, for each group map."""
    bids: Path | None = None
    """The raw BIDS folder, if the events are not beside the runs."""
    task: str | None = None
    """The task, if a folder holds several."""
    space: str | None = None
    """The space, if a folder holds several."""
    mask: Path | None = None
    """A brain mask for all runs."""
    confound: Names = ()
    """A column of the confounds, with * for any letters, or none. By default, fMRIPrep's six of motion."""
    tr: float | None = Field(None, gt=0, le=20)
    """The repetition time in seconds, if the files do not state it."""
    hrf: Literal["glover", "spm"] = "glover"
    """The model of the hemodynamic response."""
    high_pass: float = Field(0.01, ge=0)
    """Drifts slower than this, in Hz, are modeled."""
    smoothing: float | None = Field(None, gt=0)
    """The width (FWHM) of Gaussian smoothing, in mm."""
    conf_level: ConfLevel = 0.95
    seed: Seed = 1
