"""Unit codes: taking them from cells, and matching them between two files."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import product

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from vicinal.frames import Flags, Integers
from vicinal.ingest.formats.cells import Cells
from vicinal.ingest.formats.numerals import GROUPER, matches

# The zeros that a part of a code may have lost, beyond the length of its longest number.
MOST_PADDING = 3


def as_texts(values: Iterable[str]) -> pa.Array:
    texts = pa.array(values if isinstance(values, pd.Index | pd.Series) else list(values), pa.large_string())
    return texts.combine_chunks() if isinstance(texts, pa.ChunkedArray) else texts


def listed(columns: str | Sequence[str]) -> Sequence[str]:
    """The columns of an `id`, which may be one or several."""
    return [columns] if isinstance(columns, str) else columns


def fold_codes(codes: pa.Array) -> pa.Array:
    """Codes without what spreadsheets and typists change: case, leading zeros, a final ".0", digit groups."""
    codes = pc.utf8_lower(codes)
    if not pc.all(pc.ascii_is_alnum(codes)).as_py():
        codes = pc.utf8_normalize(codes, "NFKC")
        codes = pc.replace_substring_regex(codes, r"^'?(\d+)([.,]00?)?$", r"\1")
        grouped = matches(codes, rf"^[1-9]\d{{0,2}}(({GROUPER}|[.,])\d{{3}})+$")
        codes = pc.if_else(grouped, pc.replace_substring_regex(codes, r"\D", ""), codes)
    stripped = pc.utf8_ltrim(codes, "0")
    return pc.if_else(pc.equal(stripped, ""), pc.utf8_slice_codeunits(codes, 0, 1), stripped)


def among(codes: pa.Array, known: pa.Array) -> Flags:
    """Whether each code is one of `known`, once both are folded."""
    return np.asarray(pc.is_in(fold_codes(codes), value_set=fold_codes(known)))


def match_codes(codes: pa.Array, targets: pa.Array) -> Integers:
    """For each of the distinct `codes`, its position among the distinct `targets`, or -1.

    Equal codes match. Others match when folded, unless folding makes two codes of either side collide.
    Among padded codes, a far shorter twin is of another level, as region 8 is beside 0008, and gives way.
    """
    found = _positions(codes, targets)
    if (found < 0).any() and len(targets):
        ours, theirs = fold_codes(codes), fold_codes(targets)
        folded = _positions(ours, theirs)
        alone = _alone(ours)
        if not alone.all():
            length, _, width, padded = _padding(codes)
            has_twin = among(codes, codes.filter((length == width) & (found < 0)))
            gives_way = padded & has_twin & (length < width - 1) & (found >= 0)
            found = np.where(gives_way, -1, found)
            alone[~gives_way] = _alone(ours.filter(~gives_way))
        found = np.where((found < 0) & (folded >= 0) & alone & _alone(theirs)[folded], folded, found)
    return found


def _padding(codes: pa.Array) -> tuple[Integers, Flags, int, bool]:
    """Their lengths, which begin with a zero, the usual width, and whether zeros fill the shorter to it."""
    digits, zero_led = matches(codes, r"^\d+$"), matches(codes, r"^0\d")
    length = pc.utf8_length(codes).to_numpy()
    width = int(np.bincount(length[digits], minlength=1).argmax())
    padded = np.sum(digits & zero_led & (length == width)) > np.sum(digits & ~zero_led & (length < width))
    return length, zero_led, width, bool(padded)


def odd_widths(codes: pa.Array, targets: pa.Array) -> tuple[Flags, Flags]:
    """Which codes, each matched to its target, may belong to another level, as 01 does beside 00004.

    First those that neither pad nor drop zeros as the other codes do; then those that are merely far shorter.
    """
    length, zero_led, width, padded = _padding(codes)
    resized = matches(codes, r"^\d+$") & (length != pc.utf8_length(targets).to_numpy())
    short = length < width - 1
    return resized & np.where(zero_led, (not padded) | (length != width), padded & short), resized & short


def key_cells(parts: Sequence[Cells], pattern: str | None, known: pa.Array | None = None) -> Cells:
    """The code in each row, as a column of distinct texts. Parts are padded to give most `known` codes."""
    cells = parts[0]
    if len(parts) > 1:
        tried = (key_cells([concatenated(parts, widths)], pattern, known) for widths in paddings(parts))
        return next(tried) if known is None else max(tried, key=lambda it: among(known, it.texts).sum())
    texts = cells.texts if pattern is None else extract(cells.texts, pattern, known)
    coded = texts.dictionary_encode()
    return Cells(coded.indices.to_numpy()[cells.index], coded.dictionary)


def extract(texts: pa.Array, pattern: str, known: pa.Array | None = None) -> pa.Array:
    """What the groups of `pattern` catch in each text.

    A text that it misses stays whole for the audit, or is emptied if it would pass for a `known` code.
    """
    found = map(re.compile(pattern).search, texts.to_pylist())
    caught = pa.array([match and "".join(match.groups("")) for match in found], pa.large_string())
    if known is not None and caught.null_count:
        texts = pc.if_else(among(texts, known), "", texts)
    return pc.coalesce(caught, texts)


def shapes_of(codes: pa.Array) -> pa.Array:
    """What codes of one kind have in common: "aa9999" for "GM0785"."""
    letter = "[A-Za-z]" if pc.all(pc.string_is_ascii(codes)).as_py() else r"\pL"  # Far slower to compile.
    return pc.replace_substring_regex(pc.replace_substring_regex(codes, letter, "a"), r"\d", "9")


def paddings(parts: Sequence[Cells]) -> Iterator[tuple[int, ...]]:
    """The widths that the parts of a code may have, from those of their longest numbers up."""
    longest = [pc.max(pc.utf8_length(it.texts.filter(it.matching(r"^\d+$")))).as_py() or 0 for it in parts]
    # Zeros before the first part change no match, and a part that kept its zeros lacks none.
    room = [
        MOST_PADDING if at and longest[at] and not part.matching(r"^0\d+$").any() else 0
        for at, part in enumerate(parts)
    ]
    for added in product(*(range(most + 1) for most in room)):
        if sum(added) <= MOST_PADDING:
            yield tuple(width + more for width, more in zip(longest, added, strict=True))


def concatenated(parts: Sequence[Cells], widths: Sequence[int]) -> Cells:
    """Each part's numbers are padded to its width, or 1 + 11 and 11 + 1 would be one code."""
    index, texts = np.zeros(len(parts[0].index), np.int64), as_texts([""])
    for part, width in zip(parts, widths, strict=True):
        padded = pc.if_else(pc.ascii_is_decimal(part.texts), pc.utf8_lpad(part.texts, width, "0"), part.texts)
        index, pairs = pd.factorize(index * len(padded) + part.index)
        before, after = np.divmod(pairs, len(padded))
        texts = pc.binary_join_element_wise(texts.take(before), padded.take(after), as_texts([""])[0])
    coded = texts.dictionary_encode()
    return Cells(coded.indices.to_numpy()[index], coded.dictionary)


def _positions(codes: pa.Array, targets: pa.Array) -> Integers:
    return np.asarray(pc.index_in(codes, value_set=targets).fill_null(-1))


def _alone(codes: pa.Array) -> Flags:
    index = codes.dictionary_encode().indices.to_numpy()
    return np.bincount(index)[index] == 1
