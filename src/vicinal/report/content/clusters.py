"""What is said about local clusters."""

import numpy as np

from vicinal.frames import Flags
from vicinal.report.areas import Area
from vicinal.report.content import verdicts
from vicinal.report.content.cells import labels, sentences
from vicinal.report.document import Paragraph
from vicinal.report.results import NOT_TESTED, Results
from vicinal.report.wording import Wording


def cluster_finding(results: Results, say: Wording, area: Area) -> Paragraph | None:
    """The indicator on which most of a region's places lie in clusters of high, or of low, values."""
    shown = [it.position for it in results.headline]
    clusters, borderline = results.clusters[:, area.units][shown], results.borderline[:, area.units][shown]
    blind = [it for it in results.headline if results.too_few_shuffles[it.position]]
    too_few = say("finding.too_few_shuffles_text", indicators=labels(say, blind)) if blind else ""
    counts = np.array([(clusters == kind).sum(axis=1) for kind in (verdicts.HIGH, verdicts.LOW)])
    if not counts.any():
        if blind:
            return Paragraph(too_few, say("finding.too_few_shuffles"))
        if (clusters == NOT_TESTED).all():
            return None
        text = sentences(say("finding.no_local_clusters_text"), _borderline(say, borderline))
        return Paragraph(text, say("finding.no_local_clusters"))
    leading = {key: row for key, row in zip(("high", "low"), counts, strict=True) if row.any()}
    parts = [
        say(f"finding.local_{key}", count=row.max(), indicator=labels(say, [results.headline[row.argmax()]]))
        for key, row in leading.items()
    ]
    doubt = _borderline(say, borderline[[row.argmax() for row in leading.values()]])
    return Paragraph(
        sentences(*parts, doubt, too_few), say("finding.local_clusters", count=counts.any(axis=0).sum())
    )


def _borderline(say: Wording, flags: Flags) -> str:
    """`flags` are (indicators, units)."""
    return say("finding.borderline", count=flags.any(axis=0).sum()) if flags.any() else ""
