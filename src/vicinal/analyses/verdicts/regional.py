"""A region's own verdicts, beside the whole map's."""

from dataclasses import dataclass
from functools import cached_property

from vicinal.analyses.verdicts import phrases
from vicinal.analyses.verdicts.findings import pattern_finding
from vicinal.analyses.verdicts.phrases import Headline, verdict_of, verdict_words
from vicinal.analyses.verdicts.summary import headline_cell, verdict_cell
from vicinal.report.areas import Area
from vicinal.report.chapter import Context
from vicinal.report.content.cells import indicator_cell, labels, sentences
from vicinal.report.content.regional import lacking, no_data
from vicinal.report.document import Block, Column, Paragraph, Table
from vicinal.report.results import Indicator, rows_of
from vicinal.report.wording import user_text


@dataclass(frozen=True)
class OwnVerdicts:
    context: Context

    @cached_property
    def _rows(self) -> dict[tuple[str, str], Headline]:
        rows = rows_of(self.context.results.tables["regional_verdicts"])
        return {(user_text(row.region), row.variable): Headline.of(row) for row in rows}

    def of(self, indicator: Indicator, area: Area) -> Headline:
        return self._rows[area.region, indicator.name]

    def in_brief(self, indicator: Indicator, area: Area) -> str:
        say, own = self.context.say, self.of(indicator, area)
        why = say.reason(own.reason) if own.reason else say("caution.borderline") if own.borderline else ""
        words = verdict_words(say, own).lower() + (f" ({why})" if why else "")
        return sentences(say("own.within", verdict=words), self._national(indicator))

    def in_full(self, indicator: Indicator, area: Area) -> Paragraph:
        say, own = self.context.say, self.of(indicator, area)
        whole = verdict_of(self.context.results, indicator)
        text = sentences(
            phrases.statistic(say, own),
            phrases.close_calls(say, own),
            self._national(indicator),
            phrases.statistic(say, whole),
        )
        return Paragraph(text, say("own.within", verdict=verdict_words(say, own).lower()))

    def blocks(self, area: Area) -> list[Block]:
        """The finding, and a table of the indicators that have data there."""
        context, say, absent = self.context, self.context.say, lacking(self.context, area)
        verdicts = {it: self.of(it, area) for it in context.headline if it not in absent}
        if not verdicts:
            return [*no_data(context, absent)]
        finding = pattern_finding(say, verdicts)
        pairs = {it: (own, verdict_of(context.results, it)) for it, own in verdicts.items()}
        differing = [
            it
            for it, both in pairs.items()
            if all(one.is_tested for one in both) and len({verdict_words(say, one) for one in both}) > 1
        ]
        differs = say("own.differs", indicators=labels(say, differing)) if differing else ""
        rows = [
            [indicator_cell(it), headline_cell(say, own), verdict_cell(context, it)]
            for it, own in verdicts.items()
        ]
        heads = [Column(say(key)) for key in ("column.indicator", "own.column", "own.national_column")]
        return [
            Paragraph(sentences(say("own.alone"), finding.text, differs), finding.lead + "."),
            Table(heads, rows, note=say("own.note")),
            *no_data(context, absent),
        ]

    def _national(self, indicator: Indicator) -> str:
        say = self.context.say
        return say(
            "own.national", verdict=verdict_words(say, verdict_of(self.context.results, indicator)).lower()
        )
