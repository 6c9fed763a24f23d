"""The keys that say where the data are and how variables are formed."""

import codecs
import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, PositiveInt, field_validator, model_validator

from vicinal.data.periods import PERIOD, PLACEHOLDER
from vicinal.study.body import body_text
from vicinal.study.formula import names_in, parse, parse_comparison
from vicinal.study.periods import PeriodText
from vicinal.study.section import Section


def _listed(given: Any) -> Any:
    return given if given is None or isinstance(given, list | tuple) else [given]


def _as_source(given: Any) -> Any:
    return {"source": given} if isinstance(given, str) else given


def _checked_pattern(pattern: str) -> str:
    try:
        groups = re.compile(pattern).groups
    except re.error as error:
        raise ValueError(f"{pattern!r} is no regular expression: {error}") from None
    if not groups:
        raise ValueError(r"the pattern needs parentheses around the code, as in '_(\d{5})$'")
    return pattern


def _checked_encoding(name: str) -> str:
    try:
        "".encode(codecs.lookup(name).name)
    except LookupError:
        raise ValueError(f"unknown encoding {name!r}. Try utf-8, cp1252, cp1250 or utf-16") from None
    return name


def _checked_formula(text: str) -> str:
    if not any(names_in(parse(text))):
        raise ValueError("a formula needs a column or a variable. Put a name made of digits in quotes")
    return text


def _checked_rule(text: str) -> str:
    left, _, right = parse_comparison(text)
    if not any(names_in(left)) and not any(names_in(right)):
        raise ValueError("a rule needs a column or a variable. Put a name made of digits in quotes")
    return text


Rule = Annotated[str, AfterValidator(_checked_rule)]
Text = Annotated[str, Field(min_length=1)]
Pattern = Annotated[str, AfterValidator(_checked_pattern)]
Encoding = Annotated[str, AfterValidator(_checked_encoding)]
Key = Text | Annotated[list[Text], Field(min_length=1)]


class Source(Section):
    """A file on disk or on the web."""

    source: str
    """A path, relative to the study file, or an http(s) URL. A table's may hold `{period}`."""
    sha256: str | None = Field(None, pattern="^[0-9a-fA-F]{64}$")
    """Pins the file: any other content stops the run."""
    token_env: str | None = None
    """The environment variable that holds a bearer token for the URL."""
    post: Annotated[str | None, BeforeValidator(body_text, dict[str, Any] | str | None)] = None
    """A JSON query to send to the URL, as PxWeb wants. Codes that look like numbers need quotes."""

    @model_validator(mode="after")
    def _posts_to_a_url(self) -> Self:
        if self.post and not self.source.lower().startswith(("http://", "https://")):
            raise ValueError("`post` only applies to a URL; remove it")
        return self


class Range(Section):
    """Numbers between two inclusive limits."""

    min: float | None = None
    """The smallest."""
    max: float | None = None
    """The largest."""

    @model_validator(mode="after")
    def _has_room(self) -> Self:
        if self.min is None and self.max is None:
            raise ValueError("a range needs `min`, `max` or both")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("`min` is above `max`; swap them")
        return self


class Except(Section):
    """Every value but some."""

    not_: Annotated[list[str], BeforeValidator(_listed), Field(min_length=1)] = Field(alias="not")
    """The value to leave out, or a list of them."""


Where = dict[str, str | Annotated[list[str], Field(min_length=1)] | Range | Except]


class Boundaries(Source):
    """The map."""

    id: Key
    """The column of unit codes, or a list of columns whose codes are written one after the other."""
    id_widths: list[Annotated[int, Field(ge=0, le=20)]] | None = None
    """The digits to which each column of `id` is padded with zeros. Absent: those of its longest number."""
    id_pattern: Pattern | None = None
    """A regular expression whose group is the code."""
    name: str | None = None
    """The column of place names. Absent: places go by their codes."""
    other_names: Annotated[list[Text], BeforeValidator(_listed)] = []
    """Columns of further names, as in another language. Joins by name and the report's search use them."""
    region: str | None = None
    """The column that groups units for regional reports."""
    region_pattern: Pattern | None = None
    """A regular expression whose group is the region, where that is part of a longer code."""
    region_names: dict[str, Text] = {}
    """The name that readers see for each code in `region`, as in `{"01": Alabama}`."""
    where: Where = {}
    """Keeps the features whose columns hold a value, one of a list, `{min:, max:}` or all but `{not:}`."""
    crs: str | None = None
    """The coordinate system, such as `EPSG:31370`, in place of the file's. `planar` is plain metres."""
    layer: str | None = None
    """The layer to read, when the file has several."""
    member: str | None = None
    """The file to read, when a zip archive holds several maps."""
    encoding: Encoding | None = None
    """The encoding of the map's text, when the file does not state it."""
    dissolve: bool = False
    """Unite features that share a code. Without it, they are an error."""
    aggregate: Literal["sum"] | None = None
    """Sums the numbers of dissolved features, rates aside. Without it, only values that all share stay."""

    @model_validator(mode="after")
    def _has_a_width_per_column(self) -> Self:
        if self.id_widths is not None and len(self.id_widths) != len(_listed(self.id)):
            raise ValueError("`id_widths` needs one number for each column of `id`")
        return self

    @model_validator(mode="after")
    def _has_a_region_to_cut(self) -> Self:
        if self.region_pattern and not self.region:
            raise ValueError("`region_pattern` only applies with `region`; add that or remove it")
        return self

    @model_validator(mode="after")
    def _sums_what_it_dissolves(self) -> Self:
        if self.aggregate and not self.dissolve:
            raise ValueError("`aggregate` only applies with `dissolve: true`; add that or remove it")
        return self


class TableFile(Source):
    """A file of rows and columns. Each key overrides what would be detected."""

    member: str | None = None
    """The file to read, when a zip archive holds several tables. A table's may hold `{period}`."""
    sheet: str | None = None
    """A workbook's sheet, by name, as `"#2"`, or one per `{period}`. Absent: the one with the columns."""
    encoding: Encoding | None = None
    """The encoding of a text file, such as `cp1252`."""
    delimiter: str | None = Field(None, min_length=1, max_length=1)
    """The character between the cells of a text file, or `tab`."""
    header: Annotated[list[PositiveInt] | None, BeforeValidator(_listed)] = None
    """The row of column names, counted from 1, or a list of such rows. `[]` means that there is none."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark. The other of the two may group digits."""
    missing: Annotated[list[str] | None, BeforeValidator(_listed)] = None
    """Cells that mean "no value", beside the detected ones. `[]` keeps sentinels such as -9999 as numbers."""
    zero: Annotated[list[str], BeforeValidator(_listed)] = []
    """Marks that mean exactly zero, as `-` does for some publishers."""
    brackets: Literal["negative", "uncertain"] | None = None
    """Whether `(12)` is -12, as in accounts, or an uncertain 12. Absent: such a cell is an error."""
    legend: dict[Text, Text] = {}
    """The flag that each mark stands for, as in `{E: unreliable}`, or `normal`. It overrides the file's."""

    @field_validator("delimiter", mode="before")
    @classmethod
    def _spell_tab(cls, given: Any) -> Any:
        return "\t" if given in ("tab", r"\t") else given

    @field_validator("delimiter")
    @classmethod
    def _can_delimit(cls, given: str | None) -> str | None:
        if given in ('"', "\n", "\r", "\0"):
            raise ValueError(f"{given!r} cannot separate cells. Give a character such as ';'")
        return given


class Crosswalk(TableFile):
    """From a table's codes to the map's. A code that it does not list stays as it is."""

    from_: Text = Field(alias="from")
    """The column of the table's codes."""
    to: Text
    """The column of the map's codes."""
    weight: str | None = None
    """For splits: each new unit's share of an old one, as fractions, per cent or head counts."""
    since: PeriodText | None = None
    """The first period that is in the new codes. Absent: each period's own codes tell."""


class Column(Section):
    """One column of a table, or one slice of a long table."""

    column: Text
    """A header cell that picks out the column, several joined by ` | `, or a position such as `"#2"`."""
    where: Where = {}
    """Keeps these rows for this column only."""
    no_rows: Literal["zero", "missing"] | None = None
    """Replaces the table's `no_rows` for this column."""
    combine: Literal["sum", "mean", "missing"] | None = None
    """What a merged or split unit gets. Absent: the sum, if the study uses it as a count or total."""
    weight: str | None = None
    """The table's column that weights `combine: mean`, such as the base of a ready-made rate."""
    flag: Annotated[list[Text] | None, BeforeValidator(_listed)] = None
    """Replaces the table's `flag` for this column."""

    @model_validator(mode="after")
    def _mean_has_weight(self) -> Self:
        if (self.combine == "mean") != (self.weight is not None):
            raise ValueError("`combine: mean` and `weight` go together; set both or neither")
        return self


class Table(TableFile):
    """A table with a row, or several, per unit."""

    id: Key
    """The column of unit codes, or a list of columns whose codes are written one after the other."""
    id_pattern: Pattern | None = None
    """A regular expression whose group is the code. Rows that do not match are left out and listed."""
    period: Text | Annotated[list[Text], Field(min_length=1, max_length=2)] | None = None
    """The column of periods, or those of the year and of the quarter or month."""
    by_name: Text | None = None
    """For a table without codes: the map's column of the place names that `id` holds."""
    region: Text | None = None
    """With `by_name`, the column that tells namesakes apart. Absent: the `XX` of `Alda (XX)`."""
    name: str | None = None
    """The column of place names for the join. Absent: the one that agrees best with the map."""
    check_names: bool = True
    """Stops when the table's place names fit other codes of the map better, or are nothing like the map's."""
    where: Where = {}
    """Keeps the rows whose columns hold a value, one of a list, or a number in `{min:, max:}`."""
    fill_down: Annotated[list[Text] | None, BeforeValidator(_listed)] = None
    """Columns whose empty cells repeat the one above, as in pivot tables. `[]` skips rows with no code."""
    aggregate: Literal["sum"] | None = None
    """Sums the rows of each unit. Without it, two rows for one unit are an error."""
    no_rows: Literal["zero", "missing"] | None = None
    """What a unit's absent rows stand for. Absent: in a sum, zero where that is plausible; else missing."""
    flag: Annotated[list[Text] | None, BeforeValidator(_listed)] = None
    """The column of flags, or a list of them. Absent: those that are recognised, such as `OBS_FLAG`."""
    dictionary: Annotated[TableFile | None, BeforeValidator(_as_source)] = None
    """A file with a row for each column, which gives its label and perhaps its unit."""
    crosswalk: Crosswalk | Annotated[list[Crosswalk], Field(min_length=1)] | None = None
    """Carries the table over mergers and splits to the map's codes. A list is followed from its first."""
    columns: Annotated[dict[Text, Text | Column], Field(min_length=1)] | None = None
    """Our name for each column to read. `{period}` finds one per period. Absent: all, as they are named."""
    min_coverage: float | None = Field(None, ge=0, le=1)
    """Replaces the study's `min_coverage` for this table."""

    @property
    def crosswalks(self) -> list[Crosswalk]:
        return _listed(self.crosswalk) or []

    @property
    def has_period_columns(self) -> bool:
        columns = (self.columns or {}).values()
        return any(PLACEHOLDER in (it if isinstance(it, str) else it.column) for it in columns)

    @model_validator(mode="after")
    def _is_dated_one_way(self) -> Self:
        if self.period and self.has_period_columns:
            raise ValueError("the periods are either in the column `period` or in `columns`; remove one")
        return self

    @model_validator(mode="after")
    def _pins_one_file(self) -> Self:
        if self.sha256 and PERIOD.search(self.source):
            raise ValueError("`sha256` pins one file, and `{period}` names several; remove the pin")
        return self

    @model_validator(mode="after")
    def _joins_one_way(self) -> Self:
        if self.region and not self.by_name:
            raise ValueError("a table's `region` only applies with `by_name`; add that or remove it")
        if self.by_name and self.crosswalk:
            raise ValueError("a `crosswalk` leads to codes, so it cannot go with `by_name`; remove one")
        return self


class Variable(Section):
    """One indicator: `value`, `count` or `formula`, divided by `per`, times `scale`."""

    value: Text | None = None
    """The column of anything that is no count of things: an amount, an area, a median, a ready-made rate."""
    count: Text | None = None
    """The column, or sum, that counts things. With `per`, tests allow for chance in small numbers."""
    formula: Annotated[Text, AfterValidator(_checked_formula)] | None = None
    """Arithmetic on columns and earlier variables, such as `(young + old) / adults`."""
    per: Text | None = None
    """The column, or sum of them, to divide by. A unit whose base is zero or negative gets no value."""
    margin: Text | dict[Text, Text] | None = None
    """The column of margins of error, at the study's `confidence`. In a formula: `{column: margin}`."""
    bounds: Annotated[list[Text], Field(min_length=2, max_length=2)] | None = None
    """In place of `margin`: the columns of the lower and the upper confidence bound."""
    standard_error: Text | dict[Text, Text] | None = None
    """In place of `margin`: the column of standard errors."""
    per_margin: Text | dict[Text, Text] | None = None
    """As `margin`, for `per`."""
    scale: float = Field(1.0, gt=0)
    """A factor, such as 100 for per cent."""
    model: Literal["share", "events"] | None = None
    """Binomial or Poisson. Absent: `share` if the rate is above 5% and hardly a count exceeds its base."""
    range: Range | None = None
    """Such as `{min: 0, max: 100}`, after `per` and `scale`. A value outside it breaks a rule."""
    label: str | None = None
    """The name that readers see."""
    unit: str | None = None
    """The unit that readers see, such as `%` or `€`."""
    transform: Literal["auto", "none", "log", "logit"] = "auto"
    """The scale on which outliers and covariance see the variable."""

    @model_validator(mode="after")
    def _has_one_numerator(self) -> Self:
        if [self.value, self.count, self.formula].count(None) != 2:
            raise ValueError("give either `value` or `count`, or a `formula`")
        if [self.margin, self.bounds, self.standard_error].count(None) < 2:
            raise ValueError("give only one of `margin`, `bounds` and `standard_error`")
        if self.per_margin and not self.per:
            raise ValueError("`per_margin` only applies with `per`; add that or remove it")
        if self.model is not None and (self.count is None or self.per is None):
            raise ValueError("`model` only applies to a `count` with `per`; add those or remove it")
        return self
