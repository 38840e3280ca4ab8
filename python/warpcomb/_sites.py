"""CRISPR off-targets and in-silico PCR."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, Literal, NamedTuple, overload

from . import _core
from ._context import shared_context
from ._sequences import Genome, Path, Sequences, letters_of, named_oligos, split_genome

Method = Literal["auto", "reference", "wscan"]
Pairs = Path | tuple[str, str] | Iterable[tuple[str, ...]] | Mapping[str, tuple[str, str]]

_ANSWERS = {None: None, True: True, False: False, "yes": True, "no": False}


class Site(NamedTuple):
    """An off-target site. `start` and `end` cover the PAM, and `site` reads as the guide does."""

    guide: str
    record: str
    strand: str
    start: int
    end: int
    mismatches: int
    dna_bulges: int
    rna_bulges: int
    site: str
    cigar: str


class SiteCounts(NamedTuple):
    """A guide's sites. `by_edits[n]` of them have n edits."""

    guide: str
    sites: int
    by_edits: list[int]


class Amplicon(NamedTuple):
    """A product of PCR, primers included. `text` is empty without `keep_text`."""

    pair: str
    record: str
    strand: str
    start: int
    end: int
    length: int
    forward_distance: int
    reverse_distance: int
    text: str


@overload
def crispr(
    guides: Sequences, genome: Genome, *, summary: Literal[False] = False, **options: Any
) -> list[Site]: ...
@overload
def crispr(
    guides: Sequences, genome: Genome, *, summary: Literal[True], **options: Any
) -> list[SiteCounts]: ...
def crispr(  # type: ignore[misc]
    guides: Sequences,
    genome: Genome,
    *,
    pam: str | Iterable[str] = "NGG",
    pam_side: Literal[3, 5, "3", "5"] | None = None,
    mismatches: int = 4,
    dna_bulges: int = 0,
    rna_bulges: int = 0,
    guides_have_pam: bool | Literal["yes", "no"] | None = None,
    summary: bool = False,
    method: Method = "auto",
    device: str = "auto",
    threads: int = 0,
) -> list[Site] | list[SiteCounts]:
    """Find each guide's sites beside an exact PAM, as `warpcomb crispr` does.

    Args:
        guides: From 5' to 3': a path, a sequence, a list of either, or a dict of sequences by name.
        genome: A path, a sequence, a list of either, a dict of sequences by name, or a
            `ResidentText`.
        pam: In IUPAC codes. Of several, the first that fits counts.
        pam_side: 3 by default, and 5 for Cas12.
        mismatches: The most in a site.
        dna_bulges: The most bases that only the genome has.
        rna_bulges: The most bases that only the guide has.
        guides_have_pam: Whether each guide's PAM is to be cut off first.
        summary: Whether only to count each guide's sites.
        method: "auto", or "reference" for the plain version.
        device: "auto", "cpu", "cuda" or "cuda:N".
        threads: Of the CPU; 0 takes them all.

    Returns:
        A `Site` for each guide, strand and position of the PAM; or with `summary`, `SiteCounts` for
            each guide. `pandas.DataFrame` takes either as it is.

    Raises:
        OSError: The file cannot be read.
        ValueError: A sequence has a letter that is no IUPAC code, a file is malformed, or an option
            is not valid.
    """
    if guides_have_pam not in _ANSWERS:
        raise ValueError(f"guides_have_pam must be True, False or None, not {guides_have_pam!r}")
    named = named_oligos(guides, are_guides=True)
    options = _core.CrisprOptions(
        pams=[one.strip() for one in (pam.split(",") if isinstance(pam, str) else pam)],
        pam_side=pam_side,
        mismatches=mismatches,
        dna_bulges=dna_bulges,
        rna_bulges=rna_bulges,
        guides_have_pam=_ANSWERS[guides_have_pam],
        method=method,
    )
    letters = [guide for _, guide in named]
    arguments = (shared_context(device, threads), letters, options, split_genome(genome))
    if summary:
        counts = zip(named, _core.count_off_targets(*arguments), strict=True)
        return [SiteCounts(name, sum(own), own) for (name, _), own in counts]
    return _core.find_off_targets(*arguments, [name for name, _ in named], Site)


def _named_pairs(pairs: Pairs) -> list[tuple[str, str, str]]:
    if isinstance(pairs, str | os.PathLike):
        return _core.read_primer_pairs(os.fsencode(pairs))
    rows: list[Any] = list(pairs)
    if isinstance(pairs, Mapping):
        rows = [(name, *primers) for name, primers in pairs.items()]
    elif table_rows := getattr(pairs, "itertuples", None):
        rows = list(table_rows(index=False))
    elif rows and all(isinstance(row, str | bytes) for row in rows):
        rows = [rows]
    named = []
    for row in rows:
        if len(row) not in (2, 3):
            raise ValueError("a pair is (forward, reverse), or (name, forward, reverse)")
        forward, reverse = map(letters_of, row[-2:])
        named.append((str(row[0]) if len(row) == 3 else f"{forward}-{reverse}", forward, reverse))
    return named


def pcr(
    pairs: Pairs,
    genome: Genome,
    k: int = 2,
    *,
    indels: bool = False,
    exact_3prime: int = 3,
    max_length: int = 3000,
    circular: bool = False,
    keep_text: bool = False,
    method: Method = "auto",
    device: str = "auto",
    threads: int = 0,
) -> list[Amplicon]:
    """Find every amplicon, as `warpcomb pcr` does.

    Args:
        pairs: A path, (forward, reverse), a list of those, or a dict of them by name.
        genome: A path, a sequence, a list of either, a dict of sequences by name, or a
            `ResidentText`.
        k: The most mismatches in each primer.
        indels: Whether `k` counts insertions and deletions too.
        exact_3prime: So many of a primer's last bases must match.
        max_length: Of an amplicon, primers included.
        circular: Whether an amplicon may cross a record's origin.
        keep_text: Whether to fill in each amplicon's `text`.
        method: "auto", or "reference" for the plain version.
        device: "auto", "cpu", "cuda" or "cuda:N".
        threads: Of the CPU; 0 takes them all.

    Returns:
        The amplicons, ordered by record, start, end, pair and strand.

    Raises:
        OSError: The file cannot be read.
        ValueError: A sequence has a letter that is no IUPAC code, a file is malformed, or an option
            is not valid.
    """
    named = _named_pairs(pairs)
    options = _core.PcrOptions(
        k=k,
        indels=indels,
        exact_3prime=exact_3prime,
        max_length=max_length,
        circular=circular,
        keep_text=keep_text,
        method=method,
    )
    primers = [(forward, reverse) for _, forward, reverse in named]
    context = shared_context(device, threads)
    found = _core.find_amplicons(context, primers, options, split_genome(genome))
    return [Amplicon(named[pair][0], *rest) for pair, *rest in found]
