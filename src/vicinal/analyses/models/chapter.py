"""What the report says of the study's models."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from vicinal.analyses.models.answer import Answer
from vicinal.analyses.models.section import blocks
from vicinal.data.codes import Side
from vicinal.report import colours
from vicinal.report.areas import Area
from vicinal.report.chapter import Chapter, Field, Parts, PlaceNotes, Worksheet
from vicinal.report.content.cells import sentences
from vicinal.report.document import Beside, Block, Figure, Paragraph, Section
from vicinal.report.maps.layer import Layer
from vicinal.report.results import rows_of
from vicinal.report.wording import user_text

# The map's classes, by the score at which each ends.
CLASSES = {
    "far_below": -2.5,
    "well_below": -1.5,
    "below": -0.5,
    "near": 0.5,
    "above": 1.5,
    "well_above": 2.5,
    "far_above": np.inf,
}
ZONE_COLOURS = {Side.HIGH: colours.DIVERGING[-1], Side.LOW: colours.DIVERGING[0], "none": colours.PLAIN}


class ModelsChapter(Chapter):
    @cached_property
    def answers(self) -> list[Answer]:
        rows = rows_of(self.results.tables["models"])
        return [Answer(self.results, self.say, row, number) for number, row in enumerate(rows, 1)]

    def findings(self, area: Area) -> Parts[Paragraph]:
        return [(95, answer.finding()) for answer in self.answers]

    def sections(self, area: Area) -> Parts[Section]:
        for answer in self.answers:
            figures: list[list[Block]] = [
                [Figure(it.name, area.map.picture(self.context.classes[it.name][0], it.title), it.title)]
                for it in self._layers(answer)
            ]
            shown = list(blocks(answer, [Beside([*figures, []][:2])], area))
            title = self.say("models.title", name=user_text(answer.summary.model))
            yield 80, Section(f"model-{answer.number}", title, shown)

    def layers(self) -> Parts[Layer]:
        return [(25, layer) for answer in self.answers for layer in self._layers(answer)]

    def _layers(self, answer: Answer) -> Iterator[Layer]:
        if not answer.is_fitted:
            return
        say, scores, name = self.say, answer.places["score"].to_numpy(float), user_text(answer.summary.model)
        # NaN sorts last.
        classes = np.array([*CLASSES, ""], object)[np.searchsorted(list(CLASSES.values()), scores)]
        legend = {
            it: (say(f"models.class.{it}"), fill) for it, fill in zip(CLASSES, colours.DIVERGING, strict=True)
        }
        about = np.full(len(scores), answer.explained.position)
        yield Layer(f"residuals-{name}", say("models.layer", name=name), classes, legend, about=about)
        if len(zones := answer.rows("residual_zones")):
            sides = answer.places["zone"].map(dict(zip(zones["zone"], zones["side"], strict=True)))
            codes = np.where(np.isnan(scores), "", sides.fillna("none").to_numpy(object))
            keys = {str(it): (say(f"models.side.{it}"), fill) for it, fill in ZONE_COLOURS.items()}
            yield Layer(f"zones-{name}", say("models.zone_layer", name=name), codes, keys, about=about)

    def profile(self) -> Parts[PlaceNotes]:
        say, texts = self.say, np.full(len(self.results.ids), "", object)
        for answer in self.answers:
            far = answer.places[(answer.places["score"].abs() > CLASSES["well_above"]) & ~answer.few]
            for unit, score, fitted in zip(far.index, far["score"], far["fitted"], strict=True):
                expected = say.quantity(fitted, answer.explained.measure)
                note = say(
                    f"models.note.{Side.HIGH if score > 0 else Side.LOW}", fitted=expected, **answer.words
                )
                texts[unit] = sentences(texts[unit], note)
        yield 40, PlaceNotes(texts)

    def fields(self) -> Parts[Field]:
        for answer in self.answers:
            for column in ("fitted", "residual", "zone") * answer.is_fitted:
                yield (
                    40,
                    Field(f"model_{answer.summary.model}_{column}", answer.places[column].to_numpy(float)),
                )

    def sheets(self) -> Parts[Worksheet]:
        tables, say = self.results.tables, self.say
        models, terms, fit = tables["models"], tables["coefficients"], say.codes("models.fit")
        told = models.assign(
            verdict=models["verdict"].map(say.codes("sheet.models")), fit=models["recommended"].map(fit)
        )
        yield (
            40,
            Worksheet(
                "models", told[["model", "verdict", "n", "before", "after", "p_value", "fit", "reason"]]
            ),
        )
        labels = say.group("sheet.term") | {
            name: it.with_unit for name, it in self.results.indicators.items()
        }
        told = terms.assign(
            fit=terms["estimator"].map(fit), term=terms["term"].map(lambda it: labels.get(it, it))
        )
        yield (
            40,
            Worksheet(
                "coefficients", told[["model", "fit", "term", "estimate", "std_error", "p_value", "reason"]]
            ),
        )

    def methods(self) -> Parts[Paragraph]:
        yield 64, Paragraph(self.say("methods.models_text"), self.say("methods.models"))

    def references(self) -> list[str]:
        return self.cited()
