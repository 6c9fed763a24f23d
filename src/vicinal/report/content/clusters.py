"""What is said about local clusters."""

import numpy as np

from vicinal.report.areas import Area
from vicinal.report.content import verdicts
from vicinal.report.content.cells import labels, sentences
from vicinal.report.document import Paragraph
from vicinal.report.results import NOT_TESTED, Results
from vicinal.report.wording import Wording


def cluster_finding(results: Results, say: Wording, area: Area) -> Paragraph | None:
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
