"""Delimited text as a grid."""

import codecs
import csv
import io
import re
from collections import Counter
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.csv

from vicinal.errors import InputError
from vicinal.frames import Flags, Integers
from vicinal.ingest.formats.cells import Cells, Grid
from vicinal.ingest.formats.encoding import decoded, detect_encoding
from vicinal.ingest.formats.sdmx import corner_delimiter, with_dimensions
from vicinal.ingest.limits import LIMITS, check_limit
from vicinal.study.sources import TableFile

DELIMITERS = ",;\t|"
# A stray NUL may pad a cell. Bytes that alternate with NUL, or control codes near one, are no text.
BINARY = re.compile(r"(\0[^\0]){4}|\0.{0,8}[\x01-\x08]", re.DOTALL)
GAP = re.compile(r'(?<=[^\s,;|"]) {2,}(?=[^\s,;|"])')
HEAD_BYTES = 1 << 20
LONGEST_LINE = 1 << 23
SAMPLE_LINES = 200
SAMPLE_CHARACTERS = 8_000
BLOCK_BYTES = 1 << 20
# Each block has a cost for every column, so wide tables get larger ones.
LINES_PER_BLOCK = 200
TAIL_BYTES = 1 << 17
MANY_TEXTS = 1000


def delimited_grid(content: bytes | bytearray, spec: TableFile, origin: str) -> Grid:
    """Every row of a text file. Rows may differ in length, as titles and footers do."""
    encoding = codecs.lookup(spec.encoding).name if spec.encoding else detect_encoding(content)
    content = _as_utf8(content, encoding, origin)
    whole_lines = content.find(b"\n", HEAD_BYTES, HEAD_BYTES + LONGEST_LINE) + 1
    head = content[: whole_lines or HEAD_BYTES].decode("utf-8-sig", errors="ignore")
    if "\0" in head and BINARY.search(head.rstrip("\0")):
        raise InputError(
            f"{origin}: this is no table in a known format. Give delimited text, a workbook or another "
            "format that docs/inputs.md lists; if it is text, set `encoding`."
        )
    lines = list(islice(io.StringIO(head.replace("\0", ""), newline=None), SAMPLE_LINES))
    if not spec.delimiter and _is_fixed_width(lines):
        raise InputError(
            f"{origin}: its columns are lined up with spaces (fixed width), which is not read. Download the "
            "table as CSV or a workbook, or open it in a spreadsheet as fixed width and save it as one."
        )
    delimiter = spec.delimiter or corner_delimiter(lines) or _detect_delimiter(lines)
    quoted = b'"' in content
    try:
        widths = Counter(len(row) for row in csv.reader(lines, delimiter=delimiter) if len(row) > 1)
        width = max(widths, key=lambda width: (widths[width], width), default=1)
        check_limit("columns", max(widths, default=1), origin)
        if len(content) > LIMITS["cells"] and not quoted:
            check_limit("cells", width * content.count(b"\n"), origin)
        block_bytes = max(BLOCK_BYTES, LINES_PER_BLOCK * max(map(len, lines), default=0))
        table, uneven = _parse(content, delimiter, width, quoted, block_bytes)
    except (csv.Error, pa.ArrowInvalid) as error:
        if "UTF8" in str(error):
            decoded(content, encoding, origin)
        raise InputError(
            f"{origin}: cannot split the text into cells ({str(error)[:80]}). "
            "Look for a quotation mark that is never closed, or set `delimiter`."
        ) from None

    even = np.ones(table.num_rows + len(uneven), bool)
    even[list(uneven)] = False
    row_widths = np.full(len(even), width, np.int32)
    row_widths[~even] = [len(row) for row in uneven.values()]
    widest = int(row_widths.max(initial=width))
    check_limit("columns", widest, origin)
    check_limit("cells", widest * len(even), origin)
    columns = [_column(table, position, list(uneven.values()), even) for position in range(widest)]
    last_line = re.split("[\r\n]", content[-TAIL_BYTES:].decode(errors="ignore"))[-1]
    detected = {"format": "text", "encoding": encoding, "delimiter": delimiter}
    return with_dimensions(Grid(columns, origin, detected, row_widths, last_line, quoted))


def _as_utf8(content: bytes | bytearray, encoding: str, origin: str) -> bytes | bytearray:
    if encoding in ("ascii", "utf-8", "utf-8-sig"):
        return content
    return decoded(content, encoding, origin).encode()


def _is_fixed_width(lines: list[str]) -> bool:
    """Whether most lines have runs of spaces, with no delimiter beside them, in the same two places."""
    filled = [line for line in lines if line.strip()]
    gaps = ([gap.span() for gap in GAP.finditer(line)] for line in filled if "\t" not in line)
    rows = [spans for spans in gaps if len(spans) > 1]
    blank = Counter(at for spans in rows for span in spans for at in range(*span))
    shared = {at for at, count in blank.items() if count > max(len(filled) / 2, 2)}
    # Padded cells may hold such runs too, but their delimiter is in the header as often as in the rows.
    even = any(
        len({line.count(mark) for line in filled}) == 1 and mark in filled[0] for mark in DELIMITERS if filled
    )
    return not even and sum(at - 1 not in shared for at in shared) > 1


def _detect_delimiter(lines: list[str]) -> str:
    """Wide files are sampled by fewer lines, since the time grows with the number of cells."""
    lines = [line for line in lines if any(delimiter in line for delimiter in DELIMITERS)]
    counts = {delimiter: [line.count(delimiter) for line in lines] for delimiter in DELIMITERS}
    even = [delimiter for delimiter, found in counts.items() if len(set(found)) == 1 and found[0]]
    if even == [max(counts, key=lambda delimiter: sum(counts[delimiter]))]:
        return even[0]
    # Importing it takes longer than reading most tables, so it is left the doubtful ones.
    from clevercsv import Detector

    within = int(np.searchsorted(np.cumsum([len(line) for line in lines]), SAMPLE_CHARACTERS))
    dialect = Detector().detect("".join(lines[: max(within, 5)]), delimiters=list(DELIMITERS))
    return dialect.delimiter if dialect and dialect.delimiter else ","


def _parse(
    content: bytes | bytearray, delimiter: str, width: int, quoted: bool, block_bytes: int
) -> tuple[pa.Table, dict[int, list[str]]]:
    """The rows that have `width` cells, and the others by their position."""
    uneven: dict[int, str] = {}

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        uneven[row.number - 1] = row.text
        return "skip"

    names = [str(position) for position in range(width)]
    table = pyarrow.csv.read_csv(
        pa.BufferReader(pa.py_buffer(content)),
        # Rows are only numbered without threads.
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=block_bytes),
        pyarrow.csv.ParseOptions(
            delimiter=delimiter,
            newlines_in_values=quoted,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.dictionary(pa.int32(), pa.string()))),
    )
    return table, {
        position: next(csv.reader([text], delimiter=delimiter, skipinitialspace=delimiter != " "), [])
        for position, text in uneven.items()
    }


def _joined_blocks(column: pa.ChunkedArray) -> tuple[Integers, pa.Array]:
    """The index and texts of a column. Where most cells differ, a search for repeats would gain nothing."""
    starts = np.cumsum([0, *(len(block.dictionary) for block in column.chunks)], dtype=np.int32)
    if starts[-1] < max(len(column) / 2, MANY_TEXTS * column.num_chunks):
        coded = column.combine_chunks()
        return coded.indices.to_numpy(), coded.dictionary
    index = [block.indices.to_numpy() + start for block, start in zip(column.chunks, starts, strict=False)]
    return np.concatenate(index), pa.concat_arrays([block.dictionary for block in column.chunks])


def _column(table: pa.Table, position: int, uneven: list[list[str]], even: Flags) -> Cells:
    index = np.zeros(len(even), np.int32)
    texts = pa.array([""])
    if position < table.num_columns and table.num_rows:
        found, texts = _joined_blocks(table.column(position))
        if not uneven:
            return Cells.from_texts(found, texts)
        index[even] = found
    if uneven:
        cells = pa.array([row[position] if position < len(row) else "" for row in uneven]).dictionary_encode()
        index[~even] = cells.indices.to_numpy() + len(texts)
        texts = pa.concat_arrays([texts, cells.dictionary])
    return Cells.from_texts(index, texts)
