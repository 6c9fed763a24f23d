"""What the report says of the study's indices. No rank is given without its interval."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from vicinal.report.areas import Area
from vicinal.report.chapter import Chapter, Field, Parts, PlaceNotes, Worksheet
from vicinal.report.content.cells import columns, indicator_cell, labels, number_cell, sentences
from vicinal.report.document import Beside, Block, Cell, Heading, Paragraph, Section, Table
from vicinal.report.maps.layer import Layer
from vicinal.report.measure import Measure
from vicinal.report.results import Indicator, Row, array_of, rows_of
from vicinal.report.wording import user_text

LISTED, NAMED = 10, 3
FIGURES = ("score", "rank", "rank_low", "rank_high")


@dataclass(frozen=True)
class Ranking:
    name: str
    label: str
    places: pd.DataFrame
    """A row per unit, with its position as `unit`."""
    parts: pd.DataFrame

    @cached_property
    def ranked(self) -> pd.DataFrame:
        """The highest first."""
        return self.places.dropna(subset="rank").sort_values("rank", kind="stable")


class IndicesChapter(Chapter):
    regional = True

    @cached_property
    def rankings(self) -> list[Ranking]:
        results, found = self.results, []
        table, parts = results.tables["indices"], results.tables["index_weights"]
        for name, settings in results.study["indices"].items():
            own = table[table["index"] == name]
            figures = {it: array_of(own[it]) for it in (*FIGURES, "gaps")}
            places = pd.DataFrame(figures, results.units_of(own["id"])).sort_index().reset_index(names="unit")
            label = user_text(settings["label"] or name.replace("_", " "))
            found.append(Ranking(name, label, places, parts[parts["index"] == name]))
        return found

    def findings(self, area: Area) -> Parts[Paragraph]:
        say = self.say
        for it in self.rankings:
            if (own := self._within(it, area)).empty:
                continue
            tenth, label = len(it.ranked) // 10, say.quoted(it.label)
            firm = own[own["rank_high"] <= tenth]
            basis = say("indices.firm_basis", tenth=tenth, total=len(it.ranked), level=self._level)
            if firm.empty:
                lead = say("indices.none_firm", index=label)
            else:
                lead = say("indices.firm", count=len(firm), index=label)
                basis = sentences(basis, self._examples(it, firm))
            yield 80, Paragraph(sentences(basis, self._against(it)), lead)

    def sections(self, area: Area) -> Parts[Section]:
        blocks: list[Block] = [Paragraph(self.say("indices.introduction", level=self._level))]
        for it in self.rankings:
            blocks += [Heading(it.label[:1].upper() + it.label[1:]), *self._blocks(it, area)]
        yield 74, Section("indices", self.say("indices.title"), blocks)

    def layers(self) -> Parts[Layer]:
        for it in self.rankings:
            if len(it.ranked):
                title, scores = self.say("indices.layer", index=it.label), it.places["score"].to_numpy()
                yield Layer(f"index-{it.name}", title, scores, measures=[Measure("", 2)])

    def profile(self) -> Parts[PlaceNotes]:
        say = self.say
        for it in self.rankings:
            label, total = say.quoted(it.label), say.number(len(it.ranked))
            texts = np.full(len(it.places), say("indices.no_note", index=label), object)
            for row in rows_of(it.ranked):
                note = say("indices.note", index=label, rank=row.rank, total=total, interval=self._span(row))
                texts[row.unit] = sentences(note, say("indices.gap_note") if row.gaps else "")
            yield 40, PlaceNotes(texts)

    def fields(self) -> Parts[Field]:
        for it in self.rankings:
            for figure in FIGURES:
                values = it.places[figure].astype(float if figure == "score" else "Int64")
                yield 65, Field(f"{it.name}_{figure}", values.array)

    def sheets(self) -> Parts[Worksheet]:
        rows = self.results.tables["indices"]
        labels = {name: it["label"] or name for name, it in self.results.study["indices"].items()}
        yield (
            30,
            Worksheet(
                "indices", rows.assign(index=rows["index"].map(labels))[["id", "index", *FIGURES, "reason"]]
            ),
        )

    def methods(self) -> Parts[Paragraph]:
        yield 45, Paragraph(self.say("methods.indices_text"), self.say("methods.indices"))

    def references(self) -> list[str]:
        return self.cited()

    @property
    def _level(self) -> str:
        return self.say.percent(self.results.study["confidence"])

    def _within(self, it: Ranking, area: Area) -> pd.DataFrame:
        return it.ranked[it.ranked["unit"].isin(area.units)]

    def _span(self, row: Row) -> str:
        if row.rank_low == row.rank_high:
            return self.say.number(row.rank_low)
        return self.say("indices.interval", low=row.rank_low, high=row.rank_high)

    def _indicators(self, parts: pd.DataFrame) -> list[Indicator]:
        return [self.results.indicators[name] for name in parts["variable"]]

    def _examples(self, it: Ranking, firm: pd.DataFrame) -> str:
        few = self.results.few_cases()[[part.position for part in self._indicators(it.parts)]]
        named = [
            self.say("indices.example", place=self.results.names[row.unit], interval=self._span(row))
            for row in rows_of(firm[~few[:, firm["unit"]].any(axis=0)].head(NAMED))
        ]
        return self.say("indices.examples", places=self.say.listing(named)) if named else ""

    def _against(self, it: Ranking) -> str:
        parts = self._indicators(it.parts[it.parts["against"].astype(bool)])
        return self.say("indices.against", count=len(parts), parts=labels(self.say, parts)) if parts else ""

    def _blocks(self, it: Ranking, area: Area) -> list[Block]:
        say, own = self.say, self._within(it, area)
        if len(faults := it.parts[it.parts["reason"] != ""]):
            parts, reason = labels(say, self._indicators(faults)), say.reason(faults["reason"].iloc[0])
            return [Paragraph(say("indices.not_formed", parts=parts, reason=reason))]
        unranked, gappy = len(area.units) - len(own), int((own["gaps"] > 0).sum())
        sizes = [part for part in self._indicators(it.parts) if part.size_only]
        text = sentences(
            say("indices.ranked", total=len(it.ranked)),
            say("indices.gappy", count=gappy) if gappy else "",
            say("indices.unranked", count=unranked) if unranked else "",
            self._against(it),
            say("indices.size_only", parts=labels(say, sizes)) if sizes else "",
        )
        listed = min(LISTED, (len(own) + 1) // 2)
        ends = {"highest": own.head(listed), "lowest": own.iloc[listed:].tail(listed).iloc[::-1]}
        tables: list[list[Block]] = [[self._places(end, rows)] for end, rows in ends.items() if len(rows)]
        return [Paragraph(text), *([Beside(tables)] if tables else []), self._weights(it)]

    def _places(self, end: str, places: pd.DataFrame) -> Table:
        say, results = self.say, self.results
        rows = [
            [
                Cell(results.names[row.unit], place=results.ids[row.unit]),
                number_cell(say, row.score, 2),
                number_cell(say, row.rank, 0),
                Cell(self._span(row), order=row.rank_high),
            ]
            for row in rows_of(places)
        ]
        heads = columns(say, "place", "#index_score", "#index_rank", "#index_interval")
        return Table(heads, rows, say(f"indices.{end}"))

    def _weights(self, it: Ranking) -> Table:
        say = self.say
        rows = [
            [
                indicator_cell(self.results.indicators[row.variable]),
                Cell(say(f"indices.direction.{row.direction}")),
                *(Cell(say.percent(share), order=share) for share in (row.weight, row.effective_weight)),
                number_cell(say, row.correlation, 2),
            ]
            for row in rows_of(it.parts)
        ]
        heads = columns(
            say, "indicator", "index_direction", "#index_weight", "#index_effective", "#index_others"
        )
        return Table(heads, rows, say("indices.weights"), say("indices.weights_note"))
