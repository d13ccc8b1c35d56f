"""Classical multidimensional scaling (PCoA), by scikit-bio."""

import warnings

import numpy as np
import pandas as pd


def scale_distances(distances: pd.DataFrame, dimensions: int) -> pd.DataFrame:
    """Coordinates in the columns 0, 1, ..., each signed so that the first stimulus is below 0."""
    from skbio import DistanceMatrix
    from skbio.stats.ordination import pcoa

    values = np.array((distances + distances.T) / 2, dtype=float, order="C")
    np.fill_diagonal(values, 0)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # ratings are never exactly Euclidean
        points = pcoa(DistanceMatrix(values)).samples.to_numpy()[:, :dimensions]
    return pd.DataFrame(points * np.where(points[0] > 0, -1, 1), index=distances.index)
