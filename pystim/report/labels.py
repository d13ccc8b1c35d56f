"""Placing the labels of points so that they cover each other as little as possible."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

DIRECTIONS = ((0, 1), (0, -1), (1, 0), (-1, 0), (1, 1), (-1, 1), (1, -1), (-1, -1))
CHARACTER_WIDTH = 0.62


def place_labels(
    points: np.ndarray[Any, Any], labels: Sequence[str], height: float, limit: float
) -> np.ndarray[Any, Any]:
    """The center of each label. `height` is a line of text, and `limit` the panel's half width."""
    halves = np.array(
        [[len(label) * CHARACTER_WIDTH * height / 2, height * 0.55] for label in labels]
    )
    markers = np.full_like(halves, height * 0.4)
    centers = np.full_like(points, 1e6)
    # The second round lets early labels make way for later ones.
    for _, i in itertools.product(range(2), range(len(points))):
        centers[i] = 1e6
        boxes, sizes = np.vstack([centers, points]), np.vstack([halves, markers])
        steps = [(np.array(d), far) for far in (0.45, 1.4, 2.5) for d in DIRECTIONS]
        places = np.array([points[i] + d * (halves[i] + far * height) for d, far in steps])
        overlap = (
            np.clip(halves[i] + sizes - np.abs(places[:, None] - boxes), 0, None)
            .prod(axis=2)
            .sum(axis=1)
        )
        outside = np.clip(np.abs(places) + halves[i] - limit, 0, None).sum(axis=1)
        distance = np.array([far + 0.1 * np.abs(d).sum() for d, far in steps])
        centers[i] = places[np.argmin(overlap / height**2 + 5 * outside / height + 0.15 * distance)]
    return centers
