"""Whole default fits, with labels, on one thread: beside scikit-learn's KMeans, and faiss."""

import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import warpcomb
from cluster_data import Table, blobs, clothes, definitions, embeddings, photograph, uniform
from sklearn import datasets
from sklearn.cluster import KMeans
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import scale
from threadpoolctl import threadpool_limits

Cell = tuple[str, Table, int]
Run = tuple[float, Any]  # The seconds, and the labels.


def small_cells() -> Iterator[Cell]:
    wine, kinds = datasets.load_wine(return_X_y=True)
    yield "iris", datasets.load_iris(return_X_y=True), 3
    yield "wine, standardized", (scale(wine), kinds), 3
    yield "digits", datasets.load_digits(return_X_y=True), 10


def cells(folder: Path) -> Iterator[Cell]:
    yield from small_cells()
    for rows, columns, clusters in [
        *[(100_000, 1, 2), (5000, 2, 16), (100_000, 2, 100), (100_000, 16, 16), (30_000, 16, 300)],
        *[(50_000, 128, 64), (10_000, 768, 2), (10_000, 768, 20), (10_000, 768, 300)],
    ]:
        yield (
            "blobs",
            blobs(rows, columns, clusters, 3 if columns > 2 else 10 * clusters**0.5),
            clusters,
        )
    for columns, clusters, spread in [
        (32, 50, 0.7),
        (384, 20, 0.2),
        (384, 100, 0.3),
        (768, 8, 0.12),
    ]:
        yield "noisy blobs", blobs(10_000, columns, clusters, spread), clusters
    yield "noisy blobs", blobs(120, 12_000, 5, 0.2), 5  # As a microarray's samples.
    for clusters in (2, 8):
        yield "grey photograph", photograph("china.jpg", is_grey=True), clusters
    for name, clusters in [("china", 2), ("flower", 16), ("china", 64), ("flower", 256)]:
        yield "photograph", photograph(f"{name}.jpg"), clusters
    for rows, clusters in [(2000, 26), *((10_000, c) for c in (2, 26, 100, 300)), (30_000, 26)]:
        yield "embeddings", embeddings(folder, rows), clusters
    points, classes = embeddings(folder, 10_000)
    yield "embeddings, float64", (points.astype(float), classes), 26
    for rows, clusters in [(10_000, 10), (60_000, 10), (10_000, 100)]:
        yield "clothes", clothes(folder, rows), clusters
    texts, classes = definitions(folder, 30_000)
    yield "sparse tf-idf", (TfidfVectorizer(stop_words="english").fit_transform(texts), classes), 26
    for rows, columns, clusters in [
        *[(100_000, 1, 10), (50_000, 2, 2), (50_000, 2, 100), (20_000, 16, 16), (20_000, 16, 300)],
        *[(10_000, 128, 2), (10_000, 128, 64), (5000, 768, 8), (5000, 768, 100)],
    ]:
        yield "uniform noise", uniform(rows, columns), clusters


def ours(points: Any, clusters: int, seed: int) -> Any:
    fit = warpcomb.KernelFuzzyCMeans(clusters, random_state=seed, device="cpu", threads=1)
    return fit.fit_predict(points)


def k_means(points: Any, clusters: int, seed: int) -> Any:
    return KMeans(clusters, random_state=seed).fit_predict(points)


def by_faiss(points: Any, clusters: int, seed: int) -> Any:
    import faiss

    single = np.ascontiguousarray(points, np.float32)
    model = faiss.Kmeans(single.shape[1], clusters, seed=seed, min_points_per_centroid=1)
    model.train(single)
    return model.assign(single)[1]


def inertia(points: Any, labels: Any) -> float:
    """The squared distances from the rows to the means of their clusters: k-means' objective."""
    total = 0.0
    for label in np.unique(labels):
        rows = points[labels == label].astype(float)
        squares = rows.power(2) if hasattr(rows, "power") else rows**2
        total += squares.sum() - np.square(rows.sum(0)).sum() / rows.shape[0]
    return total


def timed(fit: Callable[[Any, int, int], Any], points: Any, clusters: int, seed: int) -> Run:
    started = time.process_time()
    labels = fit(points, clusters, seed)
    return time.process_time() - started, labels


def summarize(runs: Sequence[Run], table: Table) -> tuple[float, float, float]:
    """Over the seeds: the median seconds, the mean inertia, and the mean adjusted Rand index."""
    points, classes = table
    times, found = zip(*runs, strict=True)
    indices = [np.nan if classes is None else adjusted_rand_score(classes, x) for x in found]
    return (
        statistics.median(times),
        statistics.mean(inertia(points, x) for x in found),
        float(np.mean(indices)),
    )


def run_grid(grid: Iterator[Cell], seeds: int, has_faiss: bool) -> list[float]:
    """Print a row for each cell, and return KMeans' times over ours."""
    fits = [ours, k_means] + [by_faiss] * has_faiss
    for fit in fits:
        fit(uniform(1000, 4)[0], 2, 0)
    print(
        "table | ms: ours, KMeans, faiss | ratio | inertia over KMeans': ours, faiss | Rand index"
    )
    ratios = []
    for name, table, clusters in grid:
        points = table[0]
        able = fits if isinstance(points, np.ndarray) else fits[:2]
        with threadpool_limits(1):
            turns = [[timed(fit, points, clusters, seed) for fit in able] for seed in range(seeds)]
        summaries = [summarize(runs, table) for runs in zip(*turns, strict=True)]
        seconds, inertias, indices = zip(*summaries, strict=True)
        ratios.append(seconds[1] / seconds[0])
        columns = [
            f"{name}, {points.shape[0]:,} x {points.shape[1]:,}, c={clusters}",
            ", ".join(f"{1e3 * x:.1f}" for x in seconds),
            f"{ratios[-1]:.2f}",
            ", ".join(f"{x / inertias[1]:.3f}" for x in inertias[::2]),
            "" if table[1] is None else ", ".join(f"{x:.3f}" for x in indices),
        ]
        print(" | ".join(columns), flush=True)
    return ratios


def run(folder: Path, is_quick: bool, has_peers: bool) -> None:
    grid = small_cells() if is_quick else cells(folder)
    ratios = run_grid(grid, 1 if is_quick else 5, has_peers and not is_quick)
    worst, median, best = np.percentile(ratios, [0, 50, 100])
    print(f"KMeans' time over ours: worst {worst:.2f}, median {median:.2f}, best {best:.2f}")
