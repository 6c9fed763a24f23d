"""A table that comes in several files or zip members, one for each period."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import PurePosixPath
from zipfile import ZipFile

from vicinal.data.periods import PLACEHOLDER, periods_in
from vicinal.errors import InputError, some
from vicinal.ingest.formats import files
from vicinal.ingest.join.joined import Joined
from vicinal.ingest.join.parts import PeriodFile
from vicinal.ingest.sheets.header import fold_name
from vicinal.ingest.sources.editions import by_period
from vicinal.study.periods import Periods, period_of


def with_members(
    given: Mapping[str, PeriodFile], pattern: str | None, periods: Periods
) -> dict[str, PeriodFile]:
    """By period, if `member` is a pattern. An archive that is of one period only gives that one's member."""
    if not pattern or PLACEHOLDER not in pattern:
        return dict(given)
    members = {}
    for own, file in given.items():
        if files.file_kind(files.file_head(file.path, file.label), file.label) != "zip":
            raise InputError(
                f"{file.label}: `member` only applies to zip archives, and this is none. Remove it."
            )
        with files.reading(file.label), ZipFile(file.path) as archive:
            names = files.member_names(archive)
        bare = periods_in(pattern, (PurePosixPath(name).name for name in names), file.label)
        found = periods_in(pattern, names, file.label) or {
            name: bare[last] for name in names if (last := PurePosixPath(name).name) in bare
        }
        if not found:
            raise InputError(f"{file.label}: no file in it fits `member: {pattern}`. It holds {some(names)}.")
        for period, name in by_period(found, [own] if own else periods, file.label).items():
            members[period] = file._replace(member=name)
    return members


def chained(editions: Sequence[Joined]) -> Joined:
    """One table from its files, which were joined one by one."""
    if len(editions) == 1:
        return editions[0]
    found: dict[str, Joined] = {}
    for table in (it for last in editions for it in (*last.earlier, last)):
        if (first := found.setdefault(table.period, table)) is not table:
            raise InputError(
                f"{table.detected['table']}: {table.period} is also in {first.detected['table']}. "
                "Keep one of the two."
            )
    labels = {f"{it.detected['table']} ({period})": period_of(period) for period, it in found.items()}
    ordered = by_period(labels, None, editions[-1].detected["table"])
    *earlier, last = (replace(found[period], earlier=()) for period in ordered)
    return replace(last, earlier=tuple(_spelt_as(last, it) for it in earlier))


def _spelt_as(last: Joined, table: Joined) -> Joined:
    """Letter case and padding do not make another column."""
    spelt = {fold_name(name): name for name in last.about.index if name not in table.about.index}
    names = {own: spelt.pop(fold_name(own), own) for own in table.about.index if own not in last.about.index}
    keys = {fold_name(key): key for key in last.margins.columns if key not in table.margins}
    return replace(
        table,
        columns=table.columns.rename(columns=names),
        about=table.about.rename(index=names),
        absent=table.absent.replace({"column": names}),
        flags=table.flags.rename(columns=names),
        margins=table.margins.rename(
            columns={
                key: keys.get(fold_name(key), key) for key in table.margins.columns if key not in last.margins
            }
        ),
    )
