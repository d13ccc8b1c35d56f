"""Task fMRI, for the imaging study's 12 participants. No tested effect is there."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scenario import Random, Rows, rejections, scenario, seed
from scipy import signal, stats
from scipy.ndimage import gaussian_filter

from pystim.analyses.fmri import regions
from pystim.analyses.fmri.first_level import Estimates
from pystim.analyses.fmri.group import group_map
from pystim.analyses.fmri.images import Grid
from pystim.analyses.fmri.options import Options
from pystim.analyses.fmri.region_effects import means_against_zero
from pystim.analyses.fmri.study import prepare
from pystim.inputs.table import InputTable

AREA, PEOPLE = "ANOVA and fMRI", 12
VOXEL = np.diag([3.0, 3, 3, 1])
VOLUMES, TR = 200, 2
NOISES = {"ar1": "AR(1) noise of .3", "slow": "slow AR(1) noise of .75 under as much white noise"}


@scenario(AREA)
def fmri_region(random: Random, runs: int) -> Rows:
    """Each run is a region, and people differ in their noise."""
    region, person = np.indices((runs, PEOPLE)).reshape(2, -1)
    values = random.normal(0, random.lognormal(0, 0.3, len(person)))
    data = pd.DataFrame({"region": region, "participant": person, "contrast": "a - b", "estimate": values})
    rows = means_against_zero(data, 0.95)
    yield rejections(rows["p_value"], "Region's *t*", "region_contrast", "12 people")


@scenario(AREA)
def fmri_clusters(random: Random, runs: int) -> Rows:
    grid, p = Grid((10, 10, 10), VOXEL), []
    for _ in range(runs):
        maps = gaussian_filter(random.normal(size=(PEOPLE, *grid.shape)), (0, 1, 1, 1), mode="wrap")
        people = [Estimates("", np.ones(grid.shape, bool), {"a": own}, {}) for own in maps]
        found = group_map(people, "a", grid, Options(threshold=2.3, permutations=100, seed=seed(random)))
        p.append(min(found.clusters["p_value"], default=1))
    yield rejections(p, "Any cluster", "cluster", "12 people; 10³ smooth voxels; *z* > 2.3; 100 sign flips")


def autoregressive(random: Random, voxels: int, weight: float) -> np.ndarray:
    """Time series with a variance of 1, once their start has faded."""
    shocks = random.normal(0, np.sqrt(1 - weight**2), (voxels, 2 * VOLUMES))
    return signal.lfilter([1], [1, -weight], shocks)[:, VOLUMES:]


@scenario(AREA, noise=NOISES)
def fmri_first_level(random: Random, runs: int, noise: str) -> Rows:
    """Each run is a voxel of one participant's scan."""
    if noise == "ar1":
        series = autoregressive(random, runs, 0.3)
    else:
        series = autoregressive(random, runs, 0.75) + random.normal(size=(runs, VOLUMES))
    onsets = np.arange(8, VOLUMES * TR - 16, 24)
    events = pd.DataFrame({"onset": onsets, "duration": 16, "trial_type": np.resize(["a", "b"], len(onsets))})
    grid = Grid((runs // 100, 10, 10), VOXEL)
    with tempfile.TemporaryDirectory() as folder:
        files = {"bold": Path(folder, "bold.nii.gz"), "events": Path(folder, "events.csv")}
        files["bold"].write_bytes(grid.file(1000 + 10 * series.reshape(*grid.shape, VOLUMES)))
        events.to_csv(files["events"], index=False)
        table = InputTable.from_frame(pd.DataFrame([files]).astype(str), "runs")
        (person,) = prepare([table], Options(contrast="a - b", tr=TR)).people
    p = 2 * stats.norm.sf(np.abs(person.z["a - b"].ravel()))
    setting = f"{VOLUMES} volumes; blocks of 16 s; {NOISES[noise]}"
    yield rejections(p, "One participant's *z* in a voxel", "", setting, "optional", "a group's tests")


@scenario(AREA)
def fmri_conjunction(random: Random, runs: int) -> Rows:
    """All four cells respond alike, and so weakly that noise decides which voxels are chosen."""
    grid, estimates = Grid((6, 6, 6), VOXEL), []
    for run in range(runs):
        noise = gaussian_filter(random.normal(size=(PEOPLE, 2, 2, *grid.shape)), (0, 0, 0, 1, 1, 1))
        people = []
        for person, cells in enumerate(0.7 + noise / noise.std()):
            within, beyond = cells.mean(axis=1)
            congruency = cells[:, 0] - cells[:, 1]
            effects = {"within": within, "beyond": beyond, "interaction": congruency[0] - congruency[1]}
            people.append(Estimates(str(person), np.ones(grid.shape, bool), effects, {}))
        options = Options(threshold=2.3, permutations=50, seed=seed(random))
        maps = {name: group_map(people, name, grid, options) for name in ("within", "beyond")}
        chosen = regions.active_voxels(list(maps), people, maps, options)
        estimates.append(regions.average(people, {str(run): chosen}, ["interaction"]))
    rows = means_against_zero(pd.concat(estimates), 0.95).set_index("source")
    p = rows["p_value"].reindex(map(str, range(runs)))
    setting = "12 people; 2 × 2; 6³ smooth voxels; chosen by both levels of one factor"
    yield rejections(p, "Interaction after `--conjunction`", "anova", setting)
