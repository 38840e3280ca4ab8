"""Segmentation: its wrong voxels beside a filter's, and its time beside its method in NumPy."""

import statistics
from functools import partial
from typing import Any

import numpy as np
import warpcomb
from common import cpu_seconds_in_turns, make_parser, median_seconds, require, wants_gpu
from phantoms import noisy, phantoms, shells
from scipy import ndimage


def wrong_after(smooth: Any, image: Any, classes: Any) -> float:
    """The percentage of wrong voxels from a filter of 3 voxels a side and plain fuzzy c-means."""
    plain = warpcomb.KernelFuzzyCMeans(classes.max() + 1, kernel="linear", fuzziness=2)
    return float(100 * np.mean(plain.fit_predict(smooth(image, 3).reshape(-1, 1)) != classes.flat))


def accuracy(is_quick: bool) -> None:
    print("wrong voxels, %: ours; after a mean filter; after a median filter; ours over the better")
    ratios = []
    for name, image, classes in phantoms():
        ours = 100 * np.mean(warpcomb.segment(image, classes.max() + 1).labels != classes)
        mean, median = (
            wrong_after(smooth, image, classes)
            for smooth in (ndimage.uniform_filter, ndimage.median_filter)
        )
        ratios.append(ours and ours / min(mean, median))
        print(f"{name}: {ours:.2f}; {mean:.2f}; {median:.2f}; {ratios[-1]:.2f}", flush=True)
        if is_quick and len(ratios) == 3:
            break
    print(
        f"over the better filter: worst {max(ratios):.2f}, median {statistics.median(ratios):.2f}"
    )


def in_numpy(image: Any, found: warpcomb.Segmentation) -> Any:
    """The filter and the votes in float32, given our noise, centres and iterations."""

    def box(values: Any) -> Any:
        return ndimage.uniform_filter(values, 3)

    noise, mean = np.float32(found.noise**2), box(image)
    flat = noise / np.maximum(box(image * image) - mean * mean, noise)
    values = (1 - box(flat)) * image + box(flat * mean)
    gamma = np.float32(0.5 / 8 / values.var())
    kernel = [
        -np.expm1(-gamma * (values - np.float32(x)) ** 2) + np.float32(1e-7) for x in found.centres
    ]
    shares: list[Any] = []
    for _ in range(found.n_iter):
        votes = [
            np.float32(1.7 / 26) * gamma * noise * np.maximum(26 - 27 * box(u) + u, 0)
            for u in shares
        ]
        inverses = [1 / (d + votes[k] if votes else d) for k, d in enumerate(kernel)]
        shares = [np.square(np.square(x)) * x for x in inverses]
        total = sum(shares)
        shares = [u / total for u in shares]
    return np.stack(shares, -1).argmax(-1)


def main() -> None:
    arguments = make_parser(__doc__).parse_args()
    size, runs = (48, 1) if arguments.quick else (256, 3)
    image = noisy(shells(size, 3), 0.5)
    ours = partial(warpcomb.segment, image, 4, device="cpu")
    found = ours()
    if arguments.only != "gpu":
        accuracy(arguments.quick)
        require(np.mean(in_numpy(image, found) != found.labels) < 2e-3, "labels")
        calls = {"ours": partial(ours, threads=1), "NumPy": partial(in_numpy, image, found)}
        seconds = cpu_seconds_in_turns(calls, runs)
        print(f"{size}^3, one thread, s: {seconds['ours']:.2f}; NumPy {seconds['NumPy']:.2f}")
    print(
        f"{size}^3, all cores: {1e3 * median_seconds(ours, runs):.0f} ms, {found.n_iter} iterations"
    )
    if wants_gpu(arguments):
        import torch

        for place, data in (("resident", torch.tensor(image).cuda()), ("from the host", image)):
            on_gpu = partial(warpcomb.segment, data, 4, device="cuda")
            labels = torch.as_tensor(on_gpu().labels).cpu().numpy()
            require(np.mean(labels != found.labels) < 1e-5, "the GPU's labels")
            plain, biased = (
                median_seconds(partial(on_gpu, bias_field=x), runs) for x in (False, True)
            )
            print(
                f"{size}^3, GPU, {place}: {1e3 * plain:.0f} ms; with bias_field {1e3 * biased:.0f}"
            )


if __name__ == "__main__":
    main()
