"""Find the columns that give the error of another: margins, standard errors and confidence bounds."""

import re
from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from vicinal.data.margins import errors_per_margin
from vicinal.data.names import spaced_words
from vicinal.frames import Floats
from vicinal.ingest.propose.measures import Measure
from vicinal.ingest.sheets.margin_names import ACS_MARGIN, KINDS, stated_levels, without_levels

ESTIMATE_WORDS = re.compile(r"\b(estimates?|est|value)\b")
# One letter may be all that tells a margin from its estimate: M_X, MP_X, X_M or XM beside the same with E.
LETTER = re.compile(r"(?i)^m(?=p?[_.])|m$")
LARGEST_FRACTION = 0.25
MOST_ROOTS = 15
FEWEST_VOUCHING = 3
NEARLY_ALL = 0.99
USUAL_LEVELS = (80.0, 90.0, 95.0, 99.0)
SAME_WIDTH = 0.02

Found = dict[str, Measure]
"""An estimate's `margin`, its `standard_error`, or its `lower` and `upper` bound."""


@dataclass
class Errors:
    of: dict[Measure, Found] = field(default_factory=dict)
    """Standard errors, and the margins and bounds that are shown to be at `confidence`."""
    unproved: dict[Measure, Found] = field(default_factory=dict)
    """Margins and bounds at an unknown level, or at another."""
    columns: list[Measure] = field(default_factory=list)
    """All columns of errors, also those that fit no estimate."""
    confidence: float | None = None
    proof: str = ""


def find_errors(measures: list[Measure]) -> Errors:
    names = {(m.entry.table, m.entry.name) for m in measures}
    kinds = {m: kind for m in measures if (kind := _kind(m, names))}
    paired = _pair(measures, kinds)
    for estimate, margin, stem in _lettered([m for m in measures if m not in kinds]):
        estimate.stem, kinds[margin] = stem, "margin"
        paired.setdefault(estimate, {}).setdefault("margin", margin)
    errors = Errors(columns=list(kinds))
    levels = {estimate: _level(estimate, found) for estimate, found in paired.items()}
    # A study has one level.
    common = Counter(level for level, _ in levels.values() if level).most_common(1)
    for estimate, found in paired.items():
        level, proof = levels[estimate]
        if level and level == common[0][0]:
            errors.of[estimate], errors.confidence, errors.proof = found, round(level / 100, 3), proof
        elif "standard_error" in found:
            errors.of[estimate] = {"standard_error": found["standard_error"]}
        elif _interval(found):
            errors.unproved[estimate] = found
    return errors


def _lettered(measures: list[Measure]) -> list[tuple[Measure, Measure, str]]:
    """Each estimate and margin that differ by a letter, and their name without it."""
    named = {(m.entry.table, m.entry.name.casefold()): m for m in measures}
    pairs = []
    for (table, name), margin in named.items():
        for letter in LETTER.finditer(name):
            head, tail = name[: letter.start()], name[letter.end() :]
            # Beside these, M is one of the sexes, unless they are flags.
            others = filter(None, (named.get((table, head + other + tail)) for other in "fwvh"))
            sexes = any(not np.isin(np.nan_to_num(other.values), (0, 1)).all() for other in others)
            if (estimate := named.get((table, f"{head}e{tail}"))) and not sexes:
                pairs.append((estimate, margin, margin.entry.name[: len(head)] + tail))
    small = [pair for pair in pairs if _is_small(pair[1].values, pair[0].values)]
    # The margin of a rare thing may exceed its estimate, so several pairs vouch for the rest of their table.
    vouched = Counter(estimate.entry.table for estimate, *_ in small)
    return [pair for pair in pairs if vouched[pair[0].entry.table] >= FEWEST_VOUCHING or pair in small]


def _is_small(margins: Floats, estimates: Floats) -> bool:
    """Whether they are a small fraction of the estimates, or smaller and of the order of their root."""
    both = (margins >= 0) & (estimates > 0)
    if not both.any():
        return False
    fraction, roots = (np.median(margins[both] / estimates[both] ** power) for power in (1, 0.5))
    return bool(fraction <= LARGEST_FRACTION or (fraction < 1 and roots <= MOST_ROOTS))


def _pair(measures: list[Measure], kinds: dict[Measure, str]) -> dict[Measure, Found]:
    """An error belongs to the estimate of its name, or to the one before it if nothing else could."""
    by_name: dict[tuple[str, str], list[Measure]] = {}
    estimates = [m for m in measures if m not in kinds]
    for estimate in estimates:
        for stem in _stems(estimate, "E"):
            by_name.setdefault((estimate.entry.table, stem), []).append(estimate)
    paired: dict[Measure, Found] = {}
    doubtful = []
    before: list[Measure] = []
    for previous, column in zip([None, *measures], measures, strict=False):
        if previous and (
            previous.entry.table != column.entry.table or (previous in kinds and column not in kinds)
        ):
            before = []
        if not (kind := kinds.get(column)):
            before.append(column)
        if not kind or kind == "other":
            continue
        named = [by_name.get((column.entry.table, stem), []) for stem in _stems(column, "M")]
        bound = kind in ("lower", "upper")
        near = _of_its_rows(column, estimates, before) if bound or not named else []
        fitting = next((found for found in named if len(found) == 1), near)
        if fitting and _fits(kind, column, fitting[-1]):
            if bound or len(fitting) == 1:
                paired.setdefault(fitting[-1], {}).setdefault(kind, column)
            elif kind == "standard_error":
                doubtful.append((fitting[-1], column))
    for estimate, column in doubtful:
        if _measured_level({"standard_error": column} | paired.get(estimate, {})):
            paired[estimate].setdefault("standard_error", column)
    return paired


def _of_its_rows(error: Measure, estimates: list[Measure], before: list[Measure]) -> list[Measure]:
    """Those `before` it in the same rows of the file, or else the one in the rows that are named most alike.

    The order of a long table's slices tells nothing.
    """
    own = error.where
    if beside := [m for m in before if m.where == own]:
        return beside
    telling = {key for key, level in own.items() if _named_kind([spaced_words(level).strip()])}
    words = {word for key in telling for word in spaced_words(own[key]).split()}
    alike = [
        m
        for m in estimates
        if telling
        and m.draft is error.draft
        and all(m.where.get(key) == own[key] for key in own.keys() - telling)
        and m.column == error.column
    ]
    named = [
        m for m in alike if all({*spaced_words(m.where.get(key, "")).split()} <= words for key in telling)
    ]
    return next((found for found in (named, alike) if len(found) == 1), [])


def _interval(found: Found) -> list[Measure]:
    """The margin, else both bounds, else nothing."""
    keys = ["margin"] if "margin" in found else ["lower", "upper"]
    return [found[key] for key in keys] if found.keys() >= set(keys) else []


def _level(estimate: Measure, found: Found) -> tuple[float | None, str]:
    """The confidence level of its margin or bounds in per cent, and what shows it."""
    if not (columns := _interval(found)):
        return None, ""
    # In "aged 80 CI low", the number is the estimate's.
    own = {float(n) for text in estimate.texts for n in re.findall(r"\d+", without_levels(text))}
    texts = [text for m in columns for text in (*m.texts, m.entry.about.label, m.unit)]
    for stated, proof in (
        (set().union(*map(stated_levels, texts)) - own, "as the columns' headings say"),
        (_measured_level(found), "from the standard errors beside the margins or bounds"),
        ({90.0} if ACS_MARGIN.fullmatch(columns[0].entry.name) else set(), "that of all ACS margins"),
        (estimate.draft.levels, "as the file's notes say"),
    ):
        if stated:
            return (min(stated), proof) if len(stated) == 1 else (None, "")
    return None, ""


def _measured_level(found: Found) -> set[float]:
    """The usual level, if any, at which the interval is as wide as the standard error makes it."""
    if "standard_error" not in found or not (columns := _interval(found)):
        return set()
    half = (columns[1].values - columns[0].values) / 2 if columns[1:] else columns[0].values
    error = found["standard_error"].values
    if not (both := (half > 0) & (error > 0)).any():
        return set()
    ratio = np.median(half[both] / error[both])
    return {it for it in USUAL_LEVELS if abs(ratio / errors_per_margin(it / 100) - 1) <= SAME_WIDTH}


def _kind(measure: Measure, names: set[tuple[str, str]]) -> str:
    texts = [spaced_words(text).strip() for text in measure.texts]
    if any("relative" in text and KINDS["other"].search(text) for text in texts):
        return "other"
    name = measure.entry.name
    suffixed = re.search(r"\dP?M$", name) and (measure.entry.table, name[:-1] + "E") in names
    return _named_kind(texts) or "margin" * bool(suffixed)


def _named_kind(texts: list[str]) -> str:
    return next((kind for kind, words in KINDS.items() if any(map(words.search, texts))), "")


def _stems(measure: Measure, suffix: str) -> list[str]:
    """Its names without the words that tell an estimate from its error."""
    stems = []
    for text in (measure.entry.name, measure.label):
        text = spaced_words(re.sub(rf"(\dP?){suffix}$", r"\1", text))
        text = re.sub(r"\(?\b[5-9]\d ?%\)?", "", text) if stated_levels(text) else text
        for words in (KINDS["margin"], KINDS["standard_error"], ESTIMATE_WORDS):
            text = words.sub("", text)
        stems.append(" ".join(re.findall(r"\w+", text)))
    return list(dict.fromkeys(filter(None, stems)))


def _fits(kind: str, column: Measure, estimate: Measure) -> bool:
    # An error in per cent of an estimate that is no percentage is a relative one.
    if "%" in without_levels(f"{column.label} {column.unit}") and not estimate.is_rate:
        return False
    slack = {"lower": estimate.values - column.values, "upper": column.values - estimate.values}
    gaps = slack.get(kind, column.values)
    gaps = gaps[~np.isnan(gaps)]
    return bool(len(gaps) and (gaps >= 0).mean() >= NEARLY_ALL)
