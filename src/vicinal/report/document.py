"""A report as plain blocks. Every string is text, never markup; HTML and PDF are two renderings of them."""

from dataclasses import dataclass, field

from vicinal.frames import Integers


@dataclass(frozen=True)
class Heading:
    text: str
    kind: str = "heading"


@dataclass(frozen=True)
class Paragraph:
    """`lead` is set in bold before the text. A `note` is set small."""

    text: str
    lead: str = ""
    note: bool = False
    kind: str = "paragraph"


@dataclass(frozen=True)
class Points:
    items: list[Paragraph]
    kind: str = "points"


@dataclass(frozen=True)
class Cell:
    """`order` sorts the column where the text would not. `place` and `indicator` link to the explorer."""

    text: str
    note: str = ""
    order: float | None = None
    place: str | None = None
    indicator: int | None = None
    mark: str = ""
    """The colour of a dot before the text."""


@dataclass(frozen=True)
class Column:
    title: str
    numeric: bool = False


@dataclass(frozen=True)
class Table:
    columns: list[Column]
    rows: list[list[Cell]]
    title: str = ""
    note: str = ""
    stacked: bool = False
    """Whether the cells' notes go on a line of their own."""
    kind: str = "table"


@dataclass(frozen=True)
class Dots:
    """(2, drawn units) `positions`, zero where a unit has no dot, and the layer's row that colours them."""

    layer: str
    row: int
    positions: Integers


@dataclass(frozen=True)
class Figure:
    """`name` is its file's stem in figures/. On the page, scripts draw the dots of a figure with `dots`."""

    name: str
    svg: str
    title: str
    note: str = ""
    dots: Dots | None = None
    kind: str = "figure"


@dataclass(frozen=True)
class Beside:
    """Columns of blocks, side by side where there is room."""

    columns: "list[list[Block]]"
    shares: tuple[int, ...] = ()
    """Of the width, by column. Equal if absent."""
    kind: str = "beside"


@dataclass(frozen=True)
class Span:
    """A run of text in one style. `link` is a web or mail address, or "". A newline breaks the line."""

    text: str
    bold: bool = False
    italic: bool = False
    link: str = ""


@dataclass(frozen=True)
class Prose:
    spans: list[Span]
    is_heading: bool = False
    kind: str = "prose"


@dataclass(frozen=True)
class Items:
    """A list, numbered if it has a `start`."""

    items: "list[list[Prose | Items]]"
    start: int | None = None
    kind: str = "items"


@dataclass(frozen=True)
class Commentary:
    """The authors' own words. `title` says so."""

    title: str
    blocks: list[Prose | Items]
    kind: str = "commentary"


Block = Commentary | Heading | Paragraph | Points | Table | Figure | Beside


@dataclass(frozen=True)
class Section:
    key: str
    title: str
    blocks: list[Block]


@dataclass(frozen=True)
class Document:
    """`indicators` holds one section per indicator; the page shows one at a time."""

    language: str
    title: str
    subtitle: str
    organisation: str
    summary: Section
    indicators: list[Section] = field(default_factory=list)
    sections: list[Section] = field(default_factory=list)
    workbook: str = ""
    """The words of its link to tables.xlsx, if it has one."""

    @property
    def figures(self) -> list[Figure]:
        sections = (self.summary, *self.indicators, *self.sections)
        return [figure for section in sections for figure in figures_in(section.blocks)]


def figures_in(blocks: list[Block]) -> list[Figure]:
    found = []
    for block in blocks:
        if isinstance(block, Figure):
            found.append(block)
        elif isinstance(block, Beside):
            found += [figure for column in block.columns for figure in figures_in(column)]
    return found
