"""The three to five findings that open a report."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from vicinal.report.areas import Area
from vicinal.report.content import verdicts
from vicinal.report.content.cells import labels, sentences
from vicinal.report.content.correlations import screen_dependent, strongest_pairs
from vicinal.report.content.places import Places
from vicinal.report.document import Paragraph
from vicinal.report.results import NOT_TESTED, OUTLIER, UNUSUAL, Indicator, Results
from vicinal.report.wording import Wording

MOST_FINDINGS = 5
ENOUGH_FINDINGS = 3
NAMED_PAIRS = 2
NOTABLE_CORRELATION = 0.5
# Above this share of untested places, coverage is a finding in itself.
POOR_COVERAGE = 0.2


def findings(places: Places, area: Area) -> list[Paragraph]:
    """From the most important down. That nothing stands out is a finding too."""
    results, say = places.results, places.say
    untested = np.mean(results.statuses[area.units] == NOT_TESTED)
    candidates = [
        _outliers(places, area),
        _patterns(results, say, area),
        _clusters(results, say, area) if area.region else _robustness(results, say),
        _errors(places, area),
        None if area.region else _noise(results, say),
        _coverage(results, say, area) if POOR_COVERAGE < untested < 1 else None,
        None if area.region else _correlation(results, say),
    ]
    found = list(islice(filter(None, candidates), MOST_FINDINGS))
    coverage = _coverage(results, say, area)
    return [*found, coverage] if len(found) < ENOUGH_FINDINGS and coverage not in found else found


def _outliers(places: Places, area: Area) -> Paragraph:
    results, say = places.results, places.say
    ranked = places.ranked(area.units)
    if not len(ranked):
        reasons = say.listing(say.reason(code) for code in sorted(set(places.column("reason")[area.units])))
        return Paragraph(say("finding.untested_text", reason=reasons), say("finding.untested"))
    outliers = ranked[results.statuses[ranked] == OUTLIER]
    if not len(outliers):
        unusual = np.count_nonzero(results.statuses[ranked] == UNUSUAL)
        if not unusual:
            return Paragraph(say("finding.all_ordinary"), say("finding.no_outliers"))
        first = _example(say, "finding.most_unusual", places, ranked[0])
        return Paragraph(
            sentences(first, say("finding.only_unusual", count=unusual)), say("finding.no_clear_outliers")
        )
    holding = np.count_nonzero(~places.unstable[outliers])
    if holding == len(outliers):
        stability = say("finding.all_hold", count=holding)
    elif holding:
        stability = say("finding.some_hold", count=holding)
    else:
        stability = say("finding.none_hold", count=len(outliers))
    chance = sum(places.could_be_chance(unit) for unit in outliers.tolist())
    text = sentences(
        _example(say, "finding.clearest", places, outliers[0]),
        stability,
        say("finding.chance", count=chance) if chance else "",
    )
    return Paragraph(text, say("finding.outliers", count=len(outliers), total=len(ranked)))


def _example(say: Wording, key: str, places: Places, unit: int) -> str:
    """A value can be close to the neighbours' and still be at odds with the place's other values."""
    together = say("finding.combination") if places.has_several_drivers(unit) else ""
    return sentences(say(key, **places.comparison(unit)), together)


def _with_verdict(results: Results, code: str) -> list[Indicator]:
    return [it for it in results.headline if results.verdicts[it.name].verdict == code]


def _patterns(results: Results, say: Wording, area: Area) -> Paragraph:
    clustered, dispersed, plain = (
        _with_verdict(results, code) for code in (*verdicts.PATTERNS, "no_evidence")
    )
    tested = len(clustered) + len(dispersed) + len(plain)
    if not tested:
        codes = {results.verdicts[it.name].reason for it in results.headline} or {"size_only"}
        reasons = say.listing(say.reason(code) for code in sorted(codes))
        return Paragraph(say("finding.untested_text", reason=reasons), say("finding.no_verdicts"))
    by_strength = {
        strength: [it for it in clustered if results.verdicts[it.name].strength == strength]
        for strength in ("strong", "moderate", "weak", "negligible")
    }
    strengths = [strength for strength, found in by_strength.items() if found]
    if not strengths:
        lead = say("finding.no_clusters")
    elif tested == 1:
        lead = say(f"finding.only_{strengths[0]}", indicator=labels(say, clustered))
    elif len(by_strength[strengths[0]]) == len(results.headline):
        lead = say(f"finding.all_{strengths[0]}", count=tested)
    else:
        lead = say(f"finding.{strengths[0]}", count=len(by_strength[strengths[0]]), total=tested)
    text = sentences(
        say("finding.national") if area.region else "",
        say("finding.most_alike", indicators=labels(say, by_strength[strengths[0]])) if strengths else "",
        say("finding.weaker", count=len(clustered) - len(by_strength[strengths[0]]))
        if len(strengths) > 1
        else "",
        say("finding.dispersed", indicators=labels(say, dispersed)) if dispersed else "",
        say("finding.no_evidence", indicators=labels(say, plain)) if plain else "",
    )
    return Paragraph(text, lead)


def _robustness(results: Results, say: Wording) -> Paragraph | None:
    tested = [it for it in results.headline if verdicts.is_tested(results.verdicts[it.name])]
    doubtful = [it for it in tested if verdicts.is_doubtful(results.verdicts[it.name])]
    if not tested:
        return None
    text = sentences(*_doubts(results, say, tested, doubtful))
    if doubtful:
        return Paragraph(text, say("finding.doubtful", count=len(doubtful)))
    ruled = all(results.verdicts[it.name].rules_tried for it in tested)
    firm = say("finding.firm_text" if ruled else "finding.firm_methods")
    return Paragraph(sentences(firm, text), say("finding.firm", count=len(tested)))


def _doubts(
    results: Results, say: Wording, tested: list[Indicator], doubtful: list[Indicator]
) -> Iterator[str]:
    """The clearest case of places that mislead the usual test, then the other kinds of doubt."""
    blamed = [it for it in tested if results.verdicts[it.name].disagreement in ("extreme_places", "strength")]
    blamed.sort(key=lambda it: (results.verdicts[it.name].disagreement, results.verdicts[it.name].culprits))
    for indicator in blamed[:1]:
        key = f"finding.{results.verdicts[indicator.name].disagreement}"
        yield say(
            key, indicator=labels(say, [indicator]), places=verdicts.culprit_names(results, say, indicator)
        )
    rest = [it for it in doubtful if it not in blamed[:1] or results.verdicts[it.name].tests_agree]
    for key, applies in (
        ("methods_differ", lambda verdict: not verdict.tests_agree),
        ("rules_differ", verdicts.fails_a_rule),
        ("few_changes", lambda verdict: verdict.fragile),
    ):
        found = [it for it in rest if applies(results.verdicts[it.name])]
        rest = [it for it in rest if it not in found]
        if found:
            yield say(f"finding.{key}", indicators=labels(say, found))


def _clusters(results: Results, say: Wording, area: Area) -> Paragraph | None:
    """The indicator on which most of a region's places lie in clusters of high, or of low, values."""
    clusters = results.clusters[:, area.units][[it.position for it in results.headline]]
    if (clusters == NOT_TESTED).all():
        return None
    counts = np.array([(clusters == kind).sum(axis=1) for kind in (verdicts.HIGH, verdicts.LOW)])
    if not counts.any():
        return Paragraph(say("finding.no_local_clusters_text"), say("finding.no_local_clusters"))
    parts = [
        say(key, count=row.max(), indicator=labels(say, [results.headline[row.argmax()]]))
        for key, row in zip(("finding.local_high", "finding.local_low"), counts, strict=True)
        if row.any()
    ]
    return Paragraph(sentences(*parts), say("finding.local_clusters", count=counts.any(axis=0).sum()))


def _errors(places: Places, area: Area) -> Paragraph | None:
    say, suspect, pairs = places.say, places.likely_errors(area.units), places.exchanges(area.units)
    exchanges = say("finding.exchange_text", pairs=say.listing(pairs, NAMED_PAIRS)) if pairs else ""
    if not len(suspect):
        return Paragraph(exchanges, say("finding.exchanges", count=len(pairs))) if pairs else None
    text = say("finding.error_text", **places.comparison(suspect[0]), suggested=places.suggestion(suspect[0]))
    return Paragraph(sentences(text, exchanges), say("finding.errors", count=len(suspect)))


def _noise(results: Results, say: Wording) -> Paragraph | None:
    noisy = [it for it in results.headline if verdicts.is_mostly_chance(results, it)]
    if not noisy:
        return None
    share = verdicts.chance_sentence(say, verdicts.chance_share(results, noisy[0]))
    others = say("finding.noise_others", indicators=labels(say, noisy[1:])) if noisy[1:] else ""
    return Paragraph(sentences(share, others), say("finding.noise", indicator=labels(say, noisy[:1])))


def _correlation(results: Results, say: Wording) -> Paragraph | None:
    """The strongest link that does not depend on leaving out unusual places."""
    dependent = screen_dependent(results)
    for first, second, value in strongest_pairs(results):
        if abs(value) >= NOTABLE_CORRELATION and frozenset((first.name, second.name)) not in dependent:
            names = {"first": labels(say, [first]), "second": labels(say, [second])}
            sense = "together" if value > 0 else "opposite"
            return Paragraph(say(f"finding.{sense}_text"), say(f"finding.{sense}", **names))
    return None


def _coverage(results: Results, say: Wording, area: Area) -> Paragraph:
    tested = np.count_nonzero(results.statuses[area.units] != NOT_TESTED)
    complete = np.count_nonzero(np.isfinite(results.values[:, area.units]).all(axis=0))
    text = say("finding.coverage_text", complete=complete, tested=tested)
    return Paragraph(text, say("finding.coverage", count=len(area.units)))
