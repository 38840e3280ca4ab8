"""Mid-sized batches, large matrices, a low rank and PCA on a GPU, beside PyTorch and cuSOLVER."""

import ctypes
import functools
import importlib.util
from collections.abc import Callable
from typing import Any

import warpcomb
from common import make_parser, median_seconds, require, wants_gpu

if importlib.util.find_spec("torch"):
    import torch


def milliseconds(call: Callable[[], Any], runs: int = 3) -> float:
    return 1e3 * median_seconds(lambda: (call(), torch.cuda.synchronize()), runs)


def normal(*shape: int, dtype: str = "float32") -> Any:
    return torch.randn(*shape, dtype=getattr(torch, dtype), device="cuda")


def error_of(a: Any, factors: Any) -> float:
    """The larger of the relative residual and the largest entry of U* U - I."""
    wide = torch.complex128 if a.is_complex() else torch.float64
    a, u, s, vh = (x.to(wide) for x in (a, *factors))
    residual = torch.linalg.norm(a - u * s[..., None, :] @ vh) / torch.linalg.norm(a)
    return max(
        float(residual), float((u.mH @ u - torch.eye(s.shape[-1], device="cuda")).abs().max())
    )


def gesvdp(a: Any) -> Callable[[], Any]:
    """Return a call of cuSOLVER's polar SVD for a square matrix, which PyTorch does not offer."""
    library = ctypes.CDLL(f"libcusolver.so.{int(torch.version.cuda.split('.')[0]) - 1}")
    handle, settings, pointer, size = (
        *(ctypes.c_void_p() for _ in range(2)),
        ctypes.c_void_p,
        ctypes.c_int64,
    )
    library.cusolverDnCreate(ctypes.byref(handle))
    library.cusolverDnCreateParams(ctypes.byref(settings))
    copy, u, v = (torch.empty_like(a) for _ in range(3))
    s, n, kind = torch.empty_like(a.real[0]), size(len(a)), 5 if a.is_complex() else 1
    start = [
        handle,
        settings,
        1,
        1,
        n,
        n,
        kind,
        pointer(copy.data_ptr()),
        n,
        1,
        pointer(s.data_ptr()),
    ]
    start += [kind, pointer(u.data_ptr()), n, kind, pointer(v.data_ptr()), n, kind]
    room = ctypes.c_size_t(), ctypes.c_size_t()
    library.cusolverDnXgesvdp_bufferSize(*start, *map(ctypes.byref, room))
    work = torch.empty(room[0].value + 16, dtype=torch.uint8, device="cuda")
    start += [
        pointer(work.data_ptr()),
        room[0],
        ctypes.create_string_buffer(room[1].value),
        room[1],
    ]

    def call() -> Any:
        copy.copy_(a.T)
        status = pointer(work.data_ptr() + room[0].value // 4 * 4 + 4)
        require(
            library.cusolverDnXgesvdp(*start, status, ctypes.byref(ctypes.c_double())) == 0,
            "gesvdp",
        )
        return u.T, s, v.conj()

    return call


def compare(name: str, a: Any, peer: str, theirs: Callable[[], Any]) -> None:
    ours = functools.partial(warpcomb.svd, a, False)
    times, errors = zip(*((milliseconds(x), error_of(a, x())) for x in (ours, theirs)), strict=True)
    print(
        f"{name} {tuple(a.shape)} {a.dtype}: {times[0]:.2f} ms, error {errors[0]:.0e}; "
        f"{peer} {times[1]:.2f} ms, error {errors[1]:.0e}; ratio {times[1] / times[0]:.2f}",
        flush=True,
    )
    require(errors[0] < 100 * torch.finfo(a.dtype).eps, f"{name}: an error of {errors[0]}")


def decaying(rows: int, columns: int, values: Any) -> Any:
    u, v = (torch.linalg.qr(normal(size, columns, dtype="float64"))[0] for size in (rows, columns))
    return u * values @ v.T


def compare_batches() -> None:
    cases = [((528, 128, 128), "float64"), ((528, 128, 128), "complex128")]
    cases += [((264 if n <= 256 else 132, n, n), "float32") for n in (192, 256, 384, 512)]
    for shape, dtype in [*cases, ((132, 2048, 256), "float32")]:
        a = normal(*shape, dtype=dtype)
        compare(
            "random", a, "gesvda", functools.partial(torch.linalg.svd, a, False, driver="gesvda")
        )
    a = normal(64, 256, 32) @ normal(64, 32, 256)
    # gesvda refuses these.
    compare("rank 32", a, "gesvdj", functools.partial(torch.linalg.svd, a, False, driver="gesvdj"))


def compare_large() -> None:
    hard = decaying(2048, 2048, torch.logspace(0, -12, 2048, dtype=torch.float64, device="cuda"))
    for name, a in [
        ("random", normal(2048, 2048, dtype="complex128")),
        ("random", normal(4096, 4096, dtype="float64")),
        ("decaying", hard),
        ("rank 200", normal(2048, 200, dtype="float64") @ normal(200, 2048, dtype="float64")),
    ]:
        compare(name, a, "gesvdp", gesvdp(a))


def compare_low_rank() -> None:
    """The peer gets the quickest settings at which its values are as close as ours."""
    values = torch.arange(1, 4097, device="cuda").double() ** -0.5
    a = decaying(11008, 4096, values).float()

    def error(s: Any) -> float:
        return float((s[:64] / values[:64] - 1).abs().max())

    ours, bound = milliseconds(lambda: warpcomb.svd(a, rank=64)), error(warpcomb.svd(a, rank=64).S)
    times = []
    for width in (74, 128, 256):
        calls = (
            functools.partial(torch.svd_lowrank, a, width, x) for x in (2, 4, 6, 8, 12, 16, 24)
        )
        enough = next((x for x in calls if error(x()[1]) <= max(bound, 1e-5)), None)
        times += [milliseconds(enough)] if enough else []
    print(
        f"rank 64 of 11008 x 4096: {ours:.1f} ms, error {bound:.0e}; "
        f"svd_lowrank to 1e-5 {min(times, default=0):.1f} ms"
    )


def compare_uses() -> None:
    x = (
        normal(2_000_000, 384)
        @ decaying(384, 384, torch.logspace(0, -2, 384, device="cuda")).float()
    )
    ours = milliseconds(lambda: warpcomb.PCA(50).fit(x))
    every = milliseconds(lambda: warpcomb.PCA().fit(x))
    theirs = milliseconds(lambda: torch.linalg.eigh(torch.cov(x.T)))
    print(f"PCA of 2M x 384: k=50 {ours:.1f} ms, all {every:.1f}; cov and eigh {theirs:.1f}")
    a, b = normal(2, 2_000_000, 10, 3)
    print(f"2M Kabsch rotations: {milliseconds(lambda: warpcomb.linalg.kabsch(a, b)):.1f} ms")


def main() -> None:
    if wants_gpu(make_parser(__doc__).parse_args()) and importlib.util.find_spec("torch"):
        torch.manual_seed(1)
        for part in (compare_batches, compare_large, compare_low_rank, compare_uses):
            part()


if __name__ == "__main__":
    main()
