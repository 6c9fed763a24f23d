"""Find the columns that give the error of another: margins, standard errors and confidence bounds."""

import re
from dataclasses import dataclass, field

import numpy as np

from vicinal.ingest.propose.measures import Measure
from vicinal.ingest.sheets.margin_names import KINDS
from vicinal.ingest.sheets.roles import spaced_words

ESTIMATE_WORDS = re.compile(r"\b(estimates?|est|value)\b")
LEVEL = re.compile(r"\bci ?(80|90|95|99)|\b(80|90|95|99) ?(?:%|percent)? (?:ci|confidence|margin|moe)")
NEARLY_ALL = 0.99


@dataclass
class Errors:
    of: dict[Measure, dict[str, Measure]] = field(default_factory=dict)
    """For an estimate, its `margin`, its `standard_error`, or its `lower` and `upper` bound."""
    columns: list[Measure] = field(default_factory=list)
    """All columns of errors, also those that fit no estimate."""
    confidence: float | None = None
    """The level that their names give."""


def find_errors(measures: list[Measure]) -> Errors:
    names = {(m.entry.table, m.entry.name) for m in measures}
    kinds = {m: kind for m in measures if (kind := _kind(m, names))}
    errors = Errors(columns=list(kinds))
    estimates = [m for m in measures if m not in kinds]
    by_name: dict[tuple[str, str], list[Measure]] = {}
    for estimate in estimates:
        for stem in _stems(estimate, "E"):
            by_name.setdefault((estimate.entry.table, stem), []).append(estimate)
    for column, kind in kinds.items():
        level = LEVEL.search(spaced_words(" ".join(column.texts)))
        confidence = int(level[1] or level[2]) / 100 if level and kind != "standard_error" else None
        errors.confidence = errors.confidence or confidence
        if kind == "other" or confidence not in (None, errors.confidence) or np.isnan(column.values).all():
            continue
        named = [by_name.get((column.entry.table, stem), []) for stem in _stems(column, "M")]
        before = [m for m in measures[: measures.index(column)] if m not in kinds][-1:]
        # A column that names nothing but its kind, or a bound that the numbers confirm, follows its estimate.
        follows = kind in ("lower", "upper") or not _stems(column, "M")
        fitting = next((found for found in named if len(found) == 1), before if follows else [])
        if fitting and fitting[0].entry.table == column.entry.table and _fits(kind, column, fitting[0]):
            errors.of.setdefault(fitting[0], {}).setdefault(kind, column)
    return errors


def _kind(measure: Measure, names: set[tuple[str, str]]) -> str:
    texts = [spaced_words(text).strip() for text in measure.texts]
    if any("relative" in text and KINDS["other"].search(text) for text in texts):
        return "other"
    name = measure.entry.name
    suffixed = re.search(r"\dP?M$", name) and (measure.entry.table, name[:-1] + "E") in names
    return next((k for k, words in KINDS.items() if any(map(words.search, texts))), "margin" * bool(suffixed))


def _stems(measure: Measure, suffix: str) -> list[str]:
    """Its names without the words that tell an estimate from its error."""
    stems = []
    for text in (measure.entry.name, measure.label):
        text = spaced_words(re.sub(rf"(\dP?){suffix}$", r"\1", text))
        for words in (KINDS["margin"], KINDS["standard_error"], ESTIMATE_WORDS):
            text = words.sub("", text)
        stems.append(" ".join(re.findall(r"\w+", text)))
    return list(dict.fromkeys(filter(None, stems)))


def _fits(kind: str, column: Measure, estimate: Measure) -> bool:
    slack = {"lower": estimate.values - column.values, "upper": column.values - estimate.values}
    gaps = slack.get(kind, column.values)
    gaps = gaps[~np.isnan(gaps)]
    return bool(len(gaps) and (gaps >= 0).mean() >= NEARLY_ALL)
