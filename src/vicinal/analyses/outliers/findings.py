"""The finding on the places that stand out."""

import numpy as np

from vicinal.analyses.outliers.places import Places
from vicinal.data.codes import Status
from vicinal.frames import Integers
from vicinal.report.areas import Area
from vicinal.report.content.cells import sentences
from vicinal.report.document import Paragraph
from vicinal.report.wording import Wording


def outlier_finding(places: Places, area: Area) -> Paragraph:
    say, ranked = places.say, places.ranked(area.units)
    if not len(ranked):
        reasons = say.listing(say.reason(code) for code in sorted(set(places.column("reason")[area.units])))
        return Paragraph(say("finding.untested_text", reason=reasons), say("finding.untested"))
    outliers = ranked[places.statuses[ranked] == Status.OUTLIER]
    if not len(outliers):
        unusual = np.count_nonzero(places.statuses[ranked] == Status.UNUSUAL)
        if not unusual:
            return Paragraph(say("finding.all_ordinary"), say("finding.no_outliers"))
        return Paragraph(say("finding.only_unusual", count=unusual), say("finding.no_clear_outliers"))
    unstable = np.count_nonzero(places.unstable[outliers])
    chance = sum(places.could_be_chance(unit) for unit in outliers.tolist())
    text = sentences(
        _clearest(say, places, outliers),
        say("finding.unstable", count=unstable) if unstable else "",
        say("finding.chance", count=chance) if chance else "",
    )
    key = "finding.outliers" if len(ranked) > 1 else "finding.only_place"
    return Paragraph(text, say(key, count=len(outliers), total=len(ranked)))


def _clearest(say: Wording, places: Places, units: Integers) -> str:
    """A value can be close to the neighbours' and still be at odds with the place's other values."""
    if not len(leading := places.leading(units)):
        return say("coverage.few_cases")
    unit = leading[0]
    together = say("finding.combination") if places.has_several_drivers(unit) else ""
    return sentences(
        say(
            "finding.clearest" if len(places.results.indicators) > 1 else "finding.clearest_of_one",
            **places.comparison(unit),
        ),
        places.ratio(unit) or together,
    )
