"""The indicators for which a region has no data."""

from vicinal.report.areas import Area
from vicinal.report.chapter import Context
from vicinal.report.content.cells import labels
from vicinal.report.document import Paragraph
from vicinal.report.results import Indicator


def lacking(context: Context, area: Area) -> list[Indicator]:
    """In the current period. None on the whole map."""
    return [
        it for it in context.results.indicators.values() if area.lacks(context.results.values[it.position])
    ]


def never_known(context: Context, area: Area) -> list[Indicator]:
    """Those without a past there either."""
    timeline = context.timeline
    return [
        it
        for it in lacking(context, area)
        if not timeline.has_past or area.lacks(timeline.series[it.position].values)
    ]


def no_data(context: Context, indicators: list[Indicator]) -> list[Paragraph]:
    say, period = context.say, context.results.period
    key = "regional.lacks_in" if context.timeline.has_past else "regional.lacks"
    return (
        [Paragraph(say(key, indicators=labels(say, indicators), period=say.date(period)))]
        if indicators
        else []
    )
