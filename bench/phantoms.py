"""Images whose classes are known, with noise."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import ndimage

Phantom = tuple[str, Any, Any]  # Its name, the image, and each voxel's class.
NOISES = [(0, 0), (0.25, 0), (0.5, 0), (0.8, 0), (0, 0.1), (0.2, 0.05), (0.5, 0.05), (0.2, 0.3)]


def shells(size: int, axes: int) -> Any:
    """Four classes, one within another."""
    squares = sum(np.ogrid[(slice(-1, 1, size * 1j),) * axes][k] ** 2 for k in range(axes))
    return 3 - np.digitize(squares, np.square([0.4, 0.65, 0.9]))


def folds(size: int, axes: int) -> Any:
    """Three classes that wind about each other, about six voxels thick."""
    field = ndimage.gaussian_filter(np.random.default_rng(1).normal(size=(size,) * axes), 3)
    return np.digitize(field, np.quantile(field, [0.3, 0.7]))


def threads(size: int, axes: int) -> Any:
    """Two halves, crossed by lines or sheets of a third class, one and two voxels thick."""
    places = np.indices((size,) * axes)
    classes = (places[0] > size // 2).astype(int)
    classes[(places[-1] % 24 == 5) | ((places[0] + places[-1]) % 40 < 2)] = 2
    return classes


def noisy(classes: Any, deviation: float, impulses: float = 0) -> Any:
    """The classes' values are 1 apart. Impulses are salt and pepper, beyond both ends."""
    random = np.random.default_rng(2)
    image = classes + 1 + deviation * random.standard_normal(classes.shape, np.float32)
    hit = random.random(classes.shape) < impulses
    image[hit] = random.integers(2, size=hit.sum()) * (classes.max() + 2)
    return image.astype(np.float32)


def phantoms() -> Iterator[Phantom]:
    for axes, size in ((2, 256), (3, 64)):
        for make in (shells, folds, threads):
            classes = make(size, axes)
            for deviation, impulses in NOISES:
                name = f"{axes}-D {make.__name__}, noise {deviation}, impulses {impulses}"
                yield name, noisy(classes, deviation, impulses), classes
