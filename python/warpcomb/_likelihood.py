"""PCA as a Gaussian model of the samples (Tipping and Bishop, 1999)."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

Values = NDArray[np.float64]


def with_spectrum(components: Values, along: Values, elsewhere: float) -> Values:
    """Return the symmetric matrix with these eigenvalues along the components, and elsewhere."""
    matrix: Values = components.T * (along - elsewhere) @ components
    matrix[np.diag_indices_from(matrix)] += elsewhere
    return matrix


def log_density(scores: Any, distances: Any, variances: Values, noise: float, others: int) -> Any:
    """Take each sample's scores, and its squared distance from the span of the components.

    There are so many `others` directions, each with the variance `noise`. A model with no variance
    in some direction has no density.
    """
    if variances.min(initial=math.inf) == 0 or (others and noise == 0):
        return np.full(len(scores), -math.inf)
    exponent = scores**2 @ (1 / variances) + (distances / noise if others else 0)
    volume = np.log(2 * np.pi * variances).sum() + (others and others * math.log(2 * np.pi * noise))
    return -(exponent + volume) / 2


def likeliest_count(variances: Values, samples: int) -> int:
    """Return the number of components with the most evidence, by Minka's (2000) approximation.

    `variances` has them all. Each count adds to the last one's sums over pairs of components.
    """
    d, rank = len(variances), np.count_nonzero(variances)
    if rank < d or d == 1:  # Without noise, the evidence for the rank itself has no bound.
        return max(int(rank), 1)
    v = variances / variances[0]
    evidence, prior, gaps, inverse_gaps = [], 0.0, 0.0, 0.0
    with np.errstate(divide="ignore"):  # Equal variances.
        for k in range(1, d):
            noise, half = v[k:].mean(), (d - k + 1) / 2
            prior += math.lgamma(half) - half * math.log(math.pi) - math.log(2)
            gaps += np.log(v[k - 1] - v[k:]).sum()
            inverse_gaps += np.log(1 / v[k - 1] - 1 / v[: k - 1]).sum()
            pairs = d * k - k * (k + 1) / 2
            to_noise = (d - k) * np.log(np.maximum(1 / noise - 1 / v[:k], 0)).sum()
            curvature = gaps + inverse_gaps + to_noise + pairs * math.log(samples)
            fit = -samples * (np.log(v[:k]).sum() + (d - k) * math.log(noise))
            volume = (pairs + k) * math.log(2 * math.pi) - curvature - k * math.log(samples)
            evidence.append(prior + (fit + volume) / 2)
    return int(np.argmax(evidence)) + 1
