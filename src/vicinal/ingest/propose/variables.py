"""Propose the population and the variables. A count is only divided by a base of its own period."""

import re
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np

from vicinal.data.names import spaced_words
from vicinal.errors import some
from vicinal.ingest.propose.doubts import vary_like_a_measure
from vicinal.ingest.propose.draft import Line, flow
from vicinal.ingest.propose.margins import Found, find_errors
from vicinal.ingest.propose.measures import MULTIPLE, Measure, outer_levels, slug
from vicinal.ingest.propose.periods import FULL_COLUMN, latest, series_of
from vicinal.ingest.propose.population import (
    EVENTS,
    MONEY,
    SUBGROUP,
    find_sizes,
    names_people,
    size_candidates,
    speaks_of_people,
)
from vicinal.ingest.propose.rules import propose_sums, stays_within_100
from vicinal.ingest.propose.subjects import is_vague
from vicinal.ingest.sheets.amounts import are_counts, is_proportional, scales_with, spreads_like_sizes
from vicinal.ingest.sheets.categories import AMOUNT_CODE, TOTAL_WORDS
from vicinal.ingest.variables import RESERVED

PLAIN_WORDS = r"[^\d_]+"
# The terms of a published rate have their own base, and may cover several years.
TERM = re.compile(r"(?i)numerator|denominator|numérateur|dénominateur")
SAME_COUNT = 0.005
# The least overall rate that reads well at each scale.
SCALES = {100: 0.005, 1000: 0.001, 100_000: 0}
SURELY_SIZES = 6


@dataclass
class Proposal:
    settings: list[Line] = field(default_factory=list)
    variables: list[Line] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    rules: list[str] = field(default_factory=list)


def propose_variables(measures: list[Measure]) -> Proposal:
    proposal = Proposal()
    errors = find_errors(measures)
    estimates = [m for m in measures if m not in errors.columns]
    unusable = {m: why for m in estimates if (why := m.unusable() or _lost_thousands(m))}
    proposal.skipped += unusable.values()
    estimates = [m for m in estimates if m not in unusable]
    sizes, proof = find_sizes(estimates)
    if sizes:
        proposal.settings.append(Line("population", sizes[0].cite(), f"CHECK: {proof}"))
        if not names_people(sizes[0]) and re.fullmatch(PLAIN_WORDS, sizes[0].label):
            proposal.settings.append(
                Line("population_label", sizes[0].label, "CHECK: what the report calls it")
            )
    elif candidates := size_candidates(estimates):
        proposal.settings.append(_offer(candidates))

    current = _latest_of_each(estimates)
    bases = {
        m: _base(m, estimates, [size for size in sizes if _contemporary(m, size)])
        for m in current
        if not any(_same(m, size) for size in sizes)
    }
    undated = {m: size for m, base in bases.items() if not base and (size := _base(m, estimates, sizes))}
    wholes = {base for base in bases.values() if base}
    baseless = [
        m
        for m, base in bases.items()
        if not base and (m in wholes or m in undated or _measures_size(m, estimates, sizes))
    ]
    vouched = {*baseless, *errors.of, *errors.unproved}
    unsure = [m for m, base in bases.items() if not (base or m in vouched or _is_shown_to_measure(m))]
    # A table of nothing but counts is mapped as it is, and a table's only figures are what it is about.
    sure = [m for m in bases if m not in baseless and m not in unsure]
    if baseless and all(not bases[m] and _may_be_a_count(m) for m in sure):
        sure = [m for m in bases if m not in unsure]
    chosen = sure or (current[:1] if len(unsure) < 2 else [])
    taken, used = set(RESERVED), {*chosen, *sizes[:1]}
    for measure in chosen:
        base = bases.get(measure)
        doubtful = base if base in sizes and base and not _is_amount(measure, base) else None
        base = None if doubtful else base
        spec = _recipe(measure, base) | _error_keys(measure, base, errors.of)
        taken.add(name := slug(outer_levels(measure.reference), taken))
        comments = ["CHECK: only measures size; give it a `per`"] * (measure in baseless)
        alone = sum(m.draft is measure.draft and is_vague(m.label) for m in chosen) == 1
        if alone and is_vague(measure.label) and measure.draft.subject:
            spec["label"] = measure.draft.subject
            comments.append("CHECK: the label is the table's subject")
        elif is_vague(measure.label):
            comments.append("CHECK: the column's name does not say what it measures; give it a label")
        if spec["label"] == name:
            del spec["label"]
        if base:
            used.add(base)
        elif stays_within_100(measure):
            spec["range"] = {"min": 0, "max": 100}
        if doubtful:
            comments.append(f"CHECK: as published; if it is a count or total, add `per: {doubtful.cite()}`")
        elif not (base or measure in baseless) and _may_be_a_count(measure):
            comments.append("CHECK: as published; if it is a count or total, give it a `per`")
        if keys := _error_keys(measure, base, errors.unproved):
            comments.append(f"left out, as not shown to be at the study's `confidence`: {flow(keys)[1:-1]}")
        proposal.variables.append(Line(name, spec, "; ".join(comments)))

    proposal.rules = propose_sums([m for m in estimates if m in used], measures)
    if errors.confidence and any(measure in errors.of for measure in [*chosen, *undated]):
        proposal.settings.append(Line("confidence", errors.confidence, errors.proof))
    elif any(measure in errors.unproved for measure in chosen):
        comment = "CHECK: the file gives no level. Set it, such as 0.95, and add the margins left out below"
        proposal.settings.append(Line("confidence", "LEVEL", comment, live=False))
    for measure, size in undated.items():
        taken.add(name := slug(outer_levels(measure.reference), taken))
        spec = _recipe(measure, size) | _error_keys(measure, size, errors.of)
        comment = "CHECK: the files do not show that both are of one year; if they are, remove the first #"
        proposal.variables.append(Line(name, spec, comment, live=False))
    for measure in (m for m in unsure if m not in chosen):
        taken.add(name := slug(outer_levels(measure.reference), taken))
        comment = "CHECK: whole numbers, as a code, class or rank has; if it is a measure, remove the first #"
        proposal.variables.append(Line(name, _recipe(measure, None), comment, live=False))
    kept = {m.reference for m in current}
    paired = {column for found in (errors.of | errors.unproved).values() for column in found.values()}
    for why, left in (
        ("Other periods than the latest full one", [m for m in estimates if m.reference not in kept]),
        (
            "Counts and totals for which no base is shown; add one with `count` or `value`, and `per`",
            [m for m in baseless if m not in chosen and m not in wholes and m not in undated],
        ),
        (
            "Named like margins or bounds, of no column or known level; see `margin`, or add as a `value`",
            [m for m in errors.columns if m not in paired],
        ),
    ):
        if left:
            proposal.skipped.append(f"{why}: {some(m.entry.name for m in left)}.")
    return proposal


def _lost_thousands(measure: Measure) -> str:
    """A spreadsheet that takes 632.340 for a decimal saves 632.34, which then seems to prove the point."""
    counts = not measure.is_rate and (names_people(measure) or measure.is_called_amount)
    scaled = MULTIPLE.search(" ".join([*measure.texts, measure.unit, *measure.draft.titles]))
    if counts and measure.entry.about.thousandths and not scaled:
        return f"{measure.entry.name} is called a count, but has decimals that may be thousands."
    return ""


def _offer(candidates: list[Measure]) -> Line:
    """The line is only filled in with a column whose name speaks of people."""
    if speaks_of_people(candidates[0]):
        comment = f"remove the first # if this does. Candidates: {some(m.entry.name for m in candidates)}"
        return Line("population", candidates[0].cite(), f"CHECK: {comment}", live=False)
    comment = f"name one only if it counts them all. The largest counts: {some(m.cite() for m in candidates)}"
    return Line("population", "COLUMN", f"CHECK: {comment}", live=False)


def _is_shown_to_measure(measure: Measure) -> bool:
    """Whole numbers may number or classify places, so the file must say more than that they vary."""
    words = spaced_words(" ".join(measure.texts))
    return bool(
        not are_counts(measure.values)
        or measure.unit
        or measure.is_rate
        or measure.is_balance
        or measure.is_called_amount
        or not measure.is_count
        or measure.entry.name in measure.draft.meanings
        or is_vague(measure.label)
        or any(kind.search(words) for kind in (MONEY, EVENTS, SUBGROUP))
        or (vary_like_a_measure(measure.values) and not measure.is_on_map)
    )


def _may_be_a_count(measure: Measure) -> bool:
    said = measure.is_rate or measure.unit or MONEY.search(spaced_words(measure.label))
    return measure.is_count and not said


def _latest_of_each(measures: list[Measure]) -> list[Measure]:
    """Of a table's columns that differ only in their period, the latest."""
    kept = set()
    for table in {measure.entry.table for measure in measures}:
        own = {m.entry.name: m for m in measures if m.entry.table == table}
        for names in series_of(own):
            kept.add(own[latest({name: np.isfinite(own[name].values).sum() for name in names}, FULL_COLUMN)])
    return [measure for measure in measures if measure in kept]


def _same(measure: Measure, size: Measure) -> bool:
    """Whether it is the population again, or another estimate of it."""
    return bool(
        np.nansum(np.abs(measure.values - size.values)) <= SAME_COUNT * np.nansum(size.values)
    ) and bool(np.isfinite(measure.values - size.values).any())


def _contemporary(measure: Measure, size: Measure) -> bool:
    """Columns of one file are of one year unless they say otherwise. Those of two files must say so."""
    return measure.entry.table == size.entry.table or bool(size.period and size.period == measure.period)


def _base(measure: Measure, measures: list[Measure], sizes: list[Measure]) -> Measure | None:
    """The whole that it is a part of, else the population of its period if it grows with that."""
    if measure.is_rate and not measure.entry.about.amount:
        return None
    own = [m for m in measures if m.entry.table == measure.entry.table and m is not measure]
    whole = next((m for m in own if m.entry.name == measure.meaning.whole), None)
    if whole and _is_part(measure, whole) and (measure.meaning.is_class or spreads_like_sizes(whole.values)):
        return whole
    if TERM.search(measure.label):
        return None
    fitting = [m for m in sizes if m.period == measure.period or not (m.period and measure.period)]
    for size in sorted(fitting, key=lambda m: (m not in own, m.period != measure.period))[:1]:
        if measure.entry.about.amount or scales_with(measure.values, size.values):
            return size
    totals = [m for m in own if m.period == measure.period and TOTAL_WORDS.fullmatch(m.label)]
    if len(totals) == 1 and are_counts(totals[0].values) and spreads_like_sizes(totals[0].values):
        counts = are_counts(measure.values) and scales_with(measure.values, totals[0].values)
        return totals[0] if counts and _is_part(measure, totals[0]) else None
    return None


def _is_amount(measure: Measure, size: Measure) -> bool:
    said = measure.entry.about.amount or measure.is_balance or size.entry.name == measure.meaning.whole
    said = said or measure.is_called_amount
    return bool(said or EVENTS.search(measure.label) or is_proportional(measure.values, size.values))


def _is_part(measure: Measure, whole: Measure) -> bool:
    return not (measure.is_balance or ((measure.values > whole.values) | (measure.values < 0)).any())


def _measures_size(measure: Measure, measures: list[Measure], sizes: list[Measure]) -> bool:
    said = (
        AMOUNT_CODE.fullmatch(measure.meaning.unit) or TERM.search(measure.label) or measure.is_called_amount
    )
    if measure.entry.about.amount or (said and not measure.is_rate):
        return True
    known = sizes[:1] or [m for m in measures if m.entry.about.amount][:1]
    if not known:
        counts = (m for m in measures if m is not measure and not m.is_rate and are_counts(m.values))
        known = list(islice((m for m in counts if spreads_like_sizes(m.values, SURELY_SIZES)), 3))
    return not measure.is_rate and any(scales_with(measure.values, m.values) for m in known)


def _recipe(measure: Measure, base: Measure | None) -> dict[str, Any]:
    """A column with a base becomes a rate: a count if it could be part of that base."""
    if base is None:
        return {
            "value": measure.cite(),
            **({"unit": measure.unit} if measure.unit else {}),
            "label": measure.label,
        }
    terms = {"value": measure.cite(), "per": base.cite()}
    share = base.entry.name == measure.meaning.whole
    if _is_part(measure, base) and (share or scales_with(measure.values, base.values)):
        if measure.is_count:
            terms = {"count": terms["value"], "per": terms["per"]}
        if share:
            # "Married, women: 49%" would pass for a share of all women, or of everyone.
            narrowed = base.where and base.label in measure.label and base.label != base.column
            label = measure.label + f" / {base.label}" * bool(narrowed)
            return terms | {"scale": 100, "unit": "%", "label": label}
        if "count" in terms:
            return terms | _readable(measure, base, 100) | {"label": measure.label}
    unit = f" ({measure.unit})" if measure.unit else ""
    label = measure.label + unit * (unit.casefold() not in measure.label.casefold())
    if np.nansum(np.abs(measure.values)) < np.nansum(base.values):
        return terms | _readable(measure, base, 1000) | {"label": label}
    return terms | {"unit": "per head", "label": label}


def _readable(measure: Measure, base: Measure, least: int) -> dict[str, Any]:
    both = np.isfinite(measure.values + base.values)
    part, whole = np.abs(measure.values[both]).sum(), np.abs(base.values[both]).sum()
    scale = next(scale for scale, rate in SCALES.items() if scale >= least and part >= rate * whole)
    return {"scale": scale, "unit": f"per {scale:,}"}


def _error_keys(measure: Measure, base: Measure | None, errors: dict[Measure, Found]) -> dict[str, Any]:
    found = errors.get(measure, {})
    if "margin" in found:
        of_base = errors.get(base, {}).get("margin") if base else None
        return {"margin": found["margin"].cite()} | ({"per_margin": of_base.cite()} if of_base else {})
    if "standard_error" in found:
        return {"standard_error": found["standard_error"].cite()}
    if "lower" in found and "upper" in found:
        return {"bounds": [found["lower"].cite(), found["upper"].cite()]}
    return {}
