"""What the report says of similar places."""

from functools import cached_property

import numpy as np
import pandas as pd

from vicinal.data.codes import Reason
from vicinal.frames import Integers
from vicinal.report.areas import Area
from vicinal.report.chapter import Chapter, Field, Parts, Peers
from vicinal.report.content.cells import own_value, sentences
from vicinal.report.document import Block, Cell, Column, Paragraph, Section, Table
from vicinal.report.results import positions_in

EXAMPLES = 8


class SimilarChapter(Chapter):
    regional = True
    columns = {"similar": ["id", "similar_id", "order", "reason"]}

    def sections(self, area: Area) -> Parts[Section]:
        say, matched = self.say, area.units[self._peers.units[0, area.units] >= 0]
        if not len(matched):
            return
        used = sum(it.reason in ("", Reason.REFERENCE_PART) for it in self.results.indicators.values())
        counts = {
            reason: np.count_nonzero(self._reasons[area.units] == reason)
            for reason in (Reason.INCOMPLETE, Reason.MISSING, Reason.APPROXIMATE)
        }
        notes = sentences(*(say(f"similar.{reason}", count=it) for reason, it in counts.items() if it))
        blocks: list[Block] = [
            Paragraph(sentences(say("similar.introduction", count=used), say("similar.meaning"))),
            self._examples(matched, area),
            Paragraph(sentences(say("similar.rule"), notes), note=True),
        ]
        yield 55, Section("similar", say("similar.title"), blocks)

    def methods(self) -> Parts[Paragraph]:
        if len(reasons := self._reasons):
            is_done = (self._peers.units >= 0).any()
            text = (
                self.say("similar.method")
                if is_done
                else self.say("similar.untested", reason=self.say.reason(reasons[0]))
            )
            yield 64, Paragraph(text, self.say("similar.lead"))

    def profile(self) -> Parts[Peers]:
        yield self._peers

    def fields(self) -> Parts[Field]:
        ids = np.append(self.results.ids, "")
        for order, units in enumerate(self._peers.units, 1):
            yield 20, Field(f"similar_{order}", ids[units])

    @cached_property
    def _reasons(self) -> np.ndarray:
        return self.results.column("similar", "reason")

    @cached_property
    def _peers(self) -> Peers:
        results, say = self.results, self.say
        pairs, gaps = results.tables["similar"], results.tables["similar_differences"]
        pairs = pairs[pairs["order"].notna()]

        def by_order(table: pd.DataFrame, values: np.ndarray, absent: float) -> np.ndarray:
            orders = table["order"].to_numpy(int)
            spread = np.full((orders.max(initial=1), len(results.ids)), absent)
            spread[orders - 1, results.units_of(table["id"])] = values
            return spread

        return Peers(
            say("similar.profile"),
            by_order(pairs, results.units_of(pairs["similar_id"]), -1),
            say("similar.difference", indicator="{indicator}", value="{value}", theirs="{theirs}"),
            by_order(gaps, positions_in(gaps["variable"], results.indicators), -1),
            by_order(gaps, gaps["similar_value"].to_numpy(float), np.nan),
        )

    def _examples(self, units: Integers, area: Area) -> Table:
        """The largest places, which readers know."""
        results, say, peers = self.results, self.say, self._peers
        sizes = np.nan_to_num(results.population[units])
        rows = [
            [
                Cell(results.names[unit], place=results.ids[unit]),
                Cell(", ".join(results.names[other] for other in peers.units[:, unit] if other >= 0)),
                self._widest_difference(unit, area),
            ]
            for unit in units[np.argsort(-sizes, kind="stable")[:EXAMPLES]]
        ]
        heads = [Column(say(key)) for key in ("column.place", "similar.title", "similar.differs")]
        return Table(heads, rows, say("similar.largest" if sizes.any() else "similar.examples"), stacked=True)

    def _widest_difference(self, unit: int, area: Area) -> Cell:
        results, say, position = self.results, self.say, self._peers.indicators[0, unit]
        if position < 0:
            return Cell("–")
        indicator = list(results.indicators.values())[position]
        value = own_value(results, say, indicator, unit)
        if not self._peers.are_drawn(area, np.array([unit]))[0]:
            side = "above" if results.values[position, unit] > self._peers.values[0, unit] else "below"
            return Cell(indicator.label, say(f"similar.{side}", value=value))
        theirs = say.quantity(self._peers.values[0, unit], indicator.measure)
        return Cell(indicator.label, say("similar.against", value=value, theirs=theirs))
