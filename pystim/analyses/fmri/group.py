"""Group maps, with clusters corrected for family-wise error by flipping participants' signs."""

import logging
import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pystim.analyses.fmri.first_level import Estimates
from pystim.analyses.fmri.images import Array, Grid
from pystim.analyses.fmri.options import Options

log = logging.getLogger(__name__)

# With fewer, all sign flips together cannot give a p that is clearly below .05.
FEWEST_PARTICIPANTS = 6


@dataclass(frozen=True)
class GroupMap:
    z: Array
    """NaN outside the voxels that all participants have."""
    clusters: pd.DataFrame
    """From the largest: voxels, p_value, peak (its z), and the peak's x, y and z in mm."""
    surviving: Array


def group_map(people: Sequence[Estimates], contrast: str, grid: Grid, options: Options) -> GroupMap:
    """One-sided. Voxels that share a face belong to one cluster."""
    from nibabel.affines import apply_affine
    from nilearn.maskers import NiftiMasker
    from nilearn.mass_univariate import permuted_ols
    from scipy import ndimage, stats

    log.info("Flipping signs for the group map of %s", contrast)
    mask = np.logical_and.reduce([person.mask for person in people])
    effects = np.array([person.effects[contrast][mask] for person in people], dtype=float)
    with warnings.catch_warnings(action="ignore"):
        found = permuted_ols(
            np.ones((len(people), 1)),
            effects,
            model_intercept=False,
            n_perm=options.permutations,
            two_sided_test=False,
            random_state=options.seed % 2**32,
            masker=NiftiMasker(grid.image(mask)).fit(),
            threshold=stats.norm.sf(options.threshold),
            output_type="dict",
        )
    t, z, p = found["t"][0], np.full(grid.shape, np.nan), np.ones(grid.shape)
    # From the nearer tail, so that neither end loses its digits.
    z[mask] = np.sign(t) * stats.norm.isf(stats.t.sf(np.abs(t), len(people) - 1))
    p[mask] = np.maximum(10 ** -found["logp_max_size"][0], 0.5 ** len(people))  # there are no more flips
    labels, count = ndimage.label(z > options.threshold)
    numbers = np.arange(1, count + 1)
    peaks = np.array(
        ndimage.maximum_position(np.nan_to_num(z), labels, numbers) if count else [], int
    ).reshape(-1, 3)
    clusters = pd.DataFrame(apply_affine(grid.affine, peaks), columns=list("xyz")).assign(
        voxels=np.bincount(labels.ravel())[1:], peak=z[tuple(peaks.T)], p_value=p[tuple(peaks.T)]
    )
    surviving = np.isin(labels, numbers[clusters["p_value"] < options.alpha])
    return GroupMap(
        z, clusters.sort_values(["voxels", "peak"], ascending=False, ignore_index=True), surviving
    )
