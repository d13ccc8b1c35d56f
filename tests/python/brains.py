"""Simulated fMRI runs."""

import itertools
import json
from pathlib import Path

import nibabel
import numpy as np
import pandas as pd
from scipy import stats

SHAPE, TR, VOLUMES = (10, 10, 6), 2.0, 110
AFFINE = np.diag([4.0, 4, 4, 1])
CELLS = list(itertools.product(["within", "beyond"], ["congruent", "incongruent"]))
ACTIVE, QUIET = np.s_[1:5, 1:5, 1:5], np.s_[6:9, 6:9, 1:5]


def save(values, path, affine=AFFINE):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    nibabel.save(nibabel.Nifti1Image(np.float32(values), affine), path)
    return str(path)


def box(where, shape=SHAPE):
    mask = np.zeros(shape)
    mask[where] = 1
    return mask


def response(onsets, duration):
    """A double-gamma response, scaled so that a long block reaches 1."""
    fine = np.arange(0, VOLUMES * TR, 0.1)
    kernel = stats.gamma.pdf(fine[:320], 6) - stats.gamma.pdf(fine[:320], 16) / 6
    on = sum((fine >= onset) & (fine < onset + duration) for onset in onsets)
    return np.convolve(on, kernel / kernel.sum())[: len(fine) : 20]


def write_study(root):
    """Twelve participants as fMRIPrep leaves them. All cells give 1%, and within_congruent 2%."""
    random = np.random.default_rng(1)
    for number in range(1, 13):
        name = f"sub-{number:02}_task-judge_run-"
        order = [CELLS[i] for i in random.permutation(16) % 4]
        events = pd.DataFrame(order, columns=["object_type", "congruency"]).assign(
            onset=8 + 12.5 * np.arange(16), duration=4, trial_type="object"
        )
        motion = pd.DataFrame(
            random.normal(size=(VOLUMES, 6)),
            columns=[f"{kind}_{axis}" for kind in ("trans", "rot") for axis in "xyz"],
        )
        signal = 0
        for cell in CELLS:
            course = response(events.loc[[own == cell for own in order], "onset"], 4)
            signal += course * (1 + (cell == CELLS[0]) + random.normal(0, 0.1))
        # Motion that follows one condition would fake an effect everywhere, if it were not modeled.
        motion["trans_x"] += 2 * course
        values = (
            box(ACTIVE)[..., None] * signal
            + 0.5 * motion["trans_x"].to_numpy()
            + random.normal(0, 0.5, (*SHAPE, VOLUMES))
        )
        raw, done = root / f"sub-{number:02}/func", root / f"derivatives/fmriprep/sub-{number:02}/func"
        save(1000 + 10 * values, done / f"{name}1_space-MNI_desc-preproc_bold.nii")
        save(np.ones(SHAPE), done / f"{name}1_space-MNI_desc-brain_mask.nii.gz")
        (done / f"{name}1_space-MNI_desc-preproc_bold.json").write_text(json.dumps({"RepetitionTime": TR}))
        motion.assign(dvars=["n/a", *range(1, VOLUMES)]).to_csv(
            done / f"{name}1_desc-confounds_timeseries.tsv", sep="\t", index=False
        )
        raw.mkdir(parents=True)
        events.to_csv(raw / f"{name}01_events.tsv", sep="\t", index=False)
    return root / "derivatives/fmriprep"
