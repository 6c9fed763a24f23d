"""The three to five findings that open a report."""

from itertools import islice

import numpy as np

from vicinal.report.areas import Area
from vicinal.report.chapter import Context, ordered
from vicinal.report.content import verdicts
from vicinal.report.content.cells import labels, sentences
from vicinal.report.content.clusters import cluster_finding
from vicinal.report.content.correlations import correlation_finding
from vicinal.report.content.outliers import error_finding, outlier_finding
from vicinal.report.content.patterns import firmness_finding, pattern_finding
from vicinal.report.content.places import Places
from vicinal.report.document import Paragraph
from vicinal.report.results import NOT_TESTED, Results
from vicinal.report.wording import Wording

MOST_FINDINGS = 5
ENOUGH_FINDINGS = 3
# Above this share of untested places, coverage is a finding in itself.
POOR_COVERAGE = 0.2


def findings(places: Places, area: Area, context: Context) -> list[Paragraph]:
    """From the most important down. That nothing stands out is a finding too."""
    results, say = places.results, places.say
    untested = np.mean(results.statuses[area.units] == NOT_TESTED)
    candidates = [
        outlier_finding(places, area),
        pattern_finding(results, say, area),
        cluster_finding(results, say, area) if area.region else firmness_finding(results, say),
        error_finding(places, area),
        *ordered(*(chapter.findings(area) for chapter in context.covering(area))),
        None if area.region else _noise(results, say),
        _coverage(results, say, area) if POOR_COVERAGE < untested < 1 else None,
        None if area.region else correlation_finding(results, say),
    ]
    found = list(islice(filter(None, candidates), MOST_FINDINGS))
    coverage = _coverage(results, say, area)
    return [*found, coverage] if len(found) < ENOUGH_FINDINGS and coverage not in found else found


def _noise(results: Results, say: Wording) -> Paragraph | None:
    noisy = [it for it in results.headline if verdicts.is_mostly_chance(results, it)]
    if not noisy:
        return None
    share = verdicts.chance_sentence(say, verdicts.chance_share(results, noisy[0]))
    others = say("finding.noise_others", indicators=labels(say, noisy[1:])) if noisy[1:] else ""
    return Paragraph(sentences(share, others), say("finding.noise", indicator=labels(say, noisy[:1])))


def _coverage(results: Results, say: Wording, area: Area) -> Paragraph:
    tested = np.count_nonzero(results.statuses[area.units] != NOT_TESTED)
    complete = np.count_nonzero(np.isfinite(results.values[:, area.units]).all(axis=0))
    text = say("finding.coverage_text", complete=complete, tested=tested)
    return Paragraph(text, say("finding.coverage", count=len(area.units)))
