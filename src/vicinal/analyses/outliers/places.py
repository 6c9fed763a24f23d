"""What is said about single places: why one stands out, and how sure that is."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from vicinal.data.codes import Status
from vicinal.data.thresholds import DEFAULT_DETECTOR
from vicinal.frames import Flags, Integers
from vicinal.report import colours
from vicinal.report.content.cells import (
    columns,
    labels,
    number_cell,
    own_cell,
    own_value,
    population_column,
    sentences,
    value_cell,
)
from vicinal.report.document import Cell, Column, Table
from vicinal.report.results import Indicator, Results, Row, array_of, rows_of
from vicinal.report.wording import Wording

# Below this share of the distance, the indicator named is only the first of several.
SOLE_DRIVER = 0.5
COLOURS = {Status.OUTLIER: "#b3350b", Status.UNUSUAL: "#f5b266", Status.ORDINARY: colours.PLAIN}


@dataclass(frozen=True)
class Places:
    """Units are positions in units.csv."""

    results: Results
    say: Wording

    @property
    def detections(self) -> pd.DataFrame:
        """The default detector's row for each unit."""
        return self._table[0]

    @property
    def verdicts(self) -> pd.DataFrame:
        """Each detector's status for each unit, and its reason."""
        return self._table[1]

    @cached_property
    def _table(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        table = self.results.tables["outliers"]
        own = np.flatnonzero(table["method"] == DEFAULT_DETECTOR)
        own = own[np.argsort(self.results.units_of(table["id"].iloc[own]), kind="stable")]
        return table.iloc[own].reset_index(drop=True), table[["method", "id", "status", "reason"]].copy()

    @property
    def statuses(self) -> np.ndarray:
        return self.column("status")

    @cached_property
    def tested(self) -> Flags:
        return self.statuses != Status.NOT_TESTED

    @cached_property
    def _columns(self) -> dict[str, np.ndarray]:
        return {}

    def column(self, name: str) -> np.ndarray:
        """Of the default detector, by unit."""
        if name not in self._columns:
            self._columns[name] = array_of(self.detections[name])
        return self._columns[name]

    def ranked(self, units: Integers) -> Integers:
        """Those tested, from the most unusual down."""
        tested = units[self.tested[units]]
        return tested[np.argsort(self.column("rank")[tested], kind="stable")]

    def leading(self, units: Integers) -> Integers:
        """Ranked, without those that stand out for a value of very few cases."""
        ids, drivers, divisors = self.detections[["id"]], self.column("driver"), self.column("ratio_to")
        few = self.results.rests_on_few(ids.assign(variable=drivers))
        few = few | self.results.rests_on_few(
            ids.assign(variable=np.where(divisors == "", drivers, divisors))
        )
        return self.ranked(units[~few[units]])

    def driver(self, unit: int) -> Indicator:
        return self.results.indicators[self.column("driver")[unit]]

    @cached_property
    def unstable(self) -> Flags:
        """Outliers that stop being so under another number of neighbours."""
        table = self.results.tables["sensitivity"]
        failed = table.loc[(table["subject"] == "outlier") & ~table["holds"].astype(bool), "id"]
        return np.bincount(self.results.units_of(failed), minlength=len(self.results.ids)) > 0

    @cached_property
    def votes(self) -> tuple[Integers, Integers]:
        """How many of the other detectors flag each unit, and how many test it."""
        table = self.verdicts
        others = table.loc[table["method"] != DEFAULT_DETECTOR, ["id", "status"]]
        units, count = self.results.units_of(others["id"]), len(self.results.ids)
        flagged = np.bincount(units[(others["status"] == Status.OUTLIER).to_numpy(bool)], minlength=count)
        return flagged, np.bincount(
            units[(others["status"] != Status.NOT_TESTED).to_numpy(bool)], minlength=count
        )

    @cached_property
    def _chance(self) -> dict[str, Row]:
        noise = self.results.tables["noise"]
        checked = noise["check"].isin(["outlier_chance", "outlier_margin"]) & noise["value"].notna()
        return {row.id: row for row in rows_of(noise[checked])}

    def has_several_drivers(self, unit: int) -> bool:
        return bool(self.column("driver_share")[unit] < SOLE_DRIVER)

    def could_be_chance(self, unit: int) -> bool:
        row = self._chance.get(self.results.ids[unit])
        return row is not None and row.warning

    def comparison(self, unit: int) -> dict[str, str]:
        """The values for a sentence that sets a place against its neighbours."""
        driver = self.driver(unit)
        return {
            "place": self.results.names[unit],
            "indicator": labels(self.say, [driver]),
            "value": own_value(self.results, self.say, driver, unit),
            "expected": self.say.quantity(self.column("driver_expected")[unit], driver.measure),
        }

    def divisor(self, unit: int) -> Indicator | None:
        """The indicator to which the driver's ratio is why the place stands out."""
        return self.results.indicators.get(self.column("ratio_to")[unit])

    def ratio(self, unit: int) -> str:
        """A sentence that names that ratio, if there is one."""
        if (divisor := self.divisor(unit)) is None:
            return ""
        say, expected = self.say, self._expected.at[unit, divisor.name]
        return say(
            "place.ratio",
            indicator=labels(say, [self.driver(unit)]),
            other=labels(say, [divisor]),
            value=own_value(self.results, say, divisor, unit),
            expected=say.quantity(expected, divisor.measure),
        )

    @cached_property
    def _expected(self) -> pd.DataFrame:
        table = self.results.tables["expected"]
        return table.set_axis(self.results.units_of(table["id"]))

    def chance(self, unit: int) -> str:
        row = self._chance.get(self.results.ids[unit])
        if row is None:
            return ""
        place, p = self.results.names[unit], self.say.p_statement("p", row.p_adjusted)
        if row.check == "outlier_margin":
            return self.say("noise.could_be_sampling" if row.warning else "noise.beyond_sampling", p=p)
        key = "noise.could_be_chance" if row.warning else "noise.beyond_chance"
        return self.say(key, place=place, events=row.count, expected=round(row.expected, 1), p=p)

    def caveats(self, unit: int) -> list[str]:
        found = {
            "chance": self.could_be_chance(unit),
            "unstable": self.unstable[unit],
            "remote": self.column("remote")[unit],
        }
        return [key for key, applies in found.items() if applies]

    @cached_property
    def remarks(self) -> np.ndarray:
        """A few sentences per unit, for its profile."""
        statuses, reasons = self.statuses, self.column("reason")
        remarks = np.full(len(statuses), self.say("place.ordinary"), dtype=object)
        for reason in set(reasons[~self.tested]):
            sentence = self.say("place.not_tested", reason=self.say.reason(reason))
            remarks[~self.tested & (reasons == reason)] = sentence
        for unit in np.flatnonzero(self.tested & (statuses != Status.ORDINARY)).tolist():
            remarks[unit] = self._remark(unit)
        return remarks

    def _remark(self, unit: int) -> str:
        say, (flagged, tested) = self.say, self.votes
        return sentences(
            say(f"place.{self.column('status')[unit]}", **self.comparison(unit)),
            self.ratio(unit) or (say("place.several") if self.has_several_drivers(unit) else ""),
            say(f"kind.{self.column('kind')[unit]}"),
            self.chance(unit),
            say("place.unstable") if self.unstable[unit] else "",
            say("place.remote") if self.column("remote")[unit] else "",
            say("place.votes", count=flagged[unit], total=tested[unit]) if tested[unit] else "",
        )

    def place_cell(self, unit: int, with_region: bool) -> Cell:
        """The place links to the explorer, on the indicator that makes it unusual."""
        results = self.results
        region = self.say.region(results.regions[unit]) if with_region else ""
        return Cell(
            results.names[unit], region, place=results.ids[unit], indicator=self.driver(unit).position
        )

    def table(
        self, units: Integers, title: str, note: str, with_region: bool, detailed: bool = False
    ) -> Table:
        """Ranked units, with the indicator that stands out and what the neighbours suggest."""
        say, results = self.say, self.results
        # With one indicator, page one need not name it in every row.
        named = detailed or len(results.indicators) > 1
        counted = results.study["population"] is not None
        voted = detailed and self.votes[1].any()
        heads = [Column(say("column.rank"), True), *columns(say, "place")]
        heads += [population_column(results, say)] * counted
        heads += columns(
            say, *["driver"] * named, "#value", "#expected", *["finding"] * detailed, *["#votes"] * int(voted)
        )
        rows = []
        for number, unit in enumerate(units.tolist(), start=1):
            driver = self.driver(unit)
            row = [number_cell(say, number), self.place_cell(unit, with_region)]
            row += [value_cell(say, results.population[unit], results.population_measure)] * counted
            notes = filter(
                None,
                [driver.measure.long_unit, self._company(unit), *([] if detailed else self._doubts(unit))],
            )
            if named:
                row.append(Cell(driver.label, "; ".join(notes)))
            else:
                row[1] = replace(row[1], note="; ".join(filter(None, [row[1].note, *notes])))
            row.append(own_cell(results, say, driver, unit))
            row.append(value_cell(say, self.column("driver_expected")[unit], driver.measure))
            if detailed:
                row.append(self._finding(unit))
            if voted:
                flagged, tested = (count[unit] for count in self.votes)
                row.append(Cell(say("format.of", part=flagged, total=tested), order=float(flagged)))
            rows.append(row)
        return Table(heads, rows, title, note)

    def _company(self, unit: int) -> str:
        """What else the driver needs to make the place unusual."""
        if divisor := self.divisor(unit):
            return self.say("caveat.ratio", other=labels(self.say, [divisor]))
        several = self.statuses[unit] != Status.ORDINARY and self.has_several_drivers(unit)
        return self.say("caveat.several") if several else ""

    def _doubts(self, unit: int) -> list[str]:
        return [self.say(f"caveat.{key}") for key in self.caveats(unit)]

    def _finding(self, unit: int) -> Cell:
        status = self.column("status")[unit]
        notes = self._doubts(unit)
        if status == Status.OUTLIER:
            notes.insert(0, self.say(f"scope.{self.column('scope')[unit]}"))
        order = float(list(Status).index(status))
        return Cell(self.say(f"status.{status}"), "; ".join(notes), order, mark=COLOURS[status])
