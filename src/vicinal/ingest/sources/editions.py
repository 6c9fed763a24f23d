"""The file, zip member or URL of each period, where a study names them with `{period}`."""

import filecmp
import glob
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import date
from itertools import count, takewhile
from pathlib import Path

from vicinal.data.periods import MONTHS_IN, PERIOD, PLACEHOLDER, Period, periods_in
from vicinal.errors import InputError, NotFoundError, some
from vicinal.ingest.limits import check_limit
from vicinal.ingest.sources import urls
from vicinal.study.periods import PeriodRange, Periods, chosen, period_of


def local_editions(pattern: Path, periods: Periods) -> dict[str, Path]:
    """By period, oldest first."""
    wildcards = glob.escape(str(pattern)).replace(PLACEHOLDER, "*")
    paths = sorted(glob.glob(wildcards))  # noqa: PTH207
    found = periods_in(str(pattern), paths, pattern.name)
    if not found:
        raise InputError(
            f"{pattern}: no file has such a name, with a period in place of {PLACEHOLDER}. Check the path; "
            "it starts at the study file."
        )
    return {period: Path(name) for period, name in by_period(found, periods, pattern.name).items()}


def by_period(found: Mapping[str, Period], periods: Periods, origin: str) -> dict[str, str]:
    """The names of the periods asked for, oldest first. A year's file may hold a month that is asked for."""
    kept = chosen(periods, set(found.values()))
    limits = [periods.from_, periods.to] if isinstance(periods, PeriodRange) else periods or []
    named = [period_of(text) for text in limits if text]
    if all(it.kind not in {period.kind for period in found.values()} for it in named):
        kept |= {period for period in found.values() for it in named if it.within(period.frequency) == period}
    if not kept:
        held = some(map(str, sorted(found.values())), 12)
        raise InputError(
            f"{origin}: its files are of {held}, and none of the study's `periods`. Change that key."
        )
    if len(examples := {it.kind: it for it in sorted(kept)}) > 1:
        mixed = some(f"{period} is a {kind}" for kind, period in examples.items())
        raise InputError(
            f"{origin}: its files' periods are of several kinds: {mixed}. Choose one kind with the study's "
            f"`periods`, as in `periods: {{from: {min(kept)}}}`."
        )
    check_limit("periods", len(kept), origin)
    names: dict[str, str] = {}
    for name in sorted((name for name in found if found[name] in kept), key=found.__getitem__):
        if (first := names.setdefault(str(found[name]), name)) != name:
            raise InputError(
                f"{origin}: both {first!r} and {name!r} are of {found[name]}. Keep one of the two."
            )
    return names


def remote_editions(
    url: str, periods: Periods, get: Callable[[str], Path], is_kept: Callable[[str], bool], search: bool
) -> dict[str, str]:
    """The address of each period, oldest first. `get` downloads one, and `is_kept` says if a release has it.

    A range without an end stops before the first period that is not yet published. That is only looked for
    in a `search`, or the first time.
    """
    is_open = isinstance(periods, PeriodRange) and not periods.to
    found: dict[str, str] = {}
    last = None
    for period in map(str, _asked(periods, urls.public(url))):
        address = PERIOD.sub(period, url)
        search = search or not (found or is_kept(address))
        awaited = is_open and bool(found) and not is_kept(address)
        if awaited and not search:
            break
        try:
            path = get(address)
        except NotFoundError:
            if awaited:
                break
            raise
        # Some servers answer with their latest file for any later period.
        if awaited and last and filecmp.cmp(last, path, shallow=False):
            break
        found[period], last = address, path
    return found


def _asked(periods: Periods, origin: str) -> list[Period]:
    """A range without an end goes no further than today."""
    listed: Iterable[Period]
    if isinstance(periods, list):
        listed = set(map(period_of, periods))
    elif periods and periods.from_ and (first := period_of(periods.from_)).frequency in MONTHS_IN:
        if periods.to:
            listed = takewhile(periods.holds, _following(first))
        else:
            listed = takewhile(lambda it: it.start <= max(date.today(), first.start), _following(first))
    else:
        raise InputError(
            f"{origin}: a server cannot be searched for {PLACEHOLDER}. Give the study `periods`: a list, or "
            "the first year, quarter or month, as in `periods: {from: 2015}`."
        )
    names = by_period({str(it): it for it in listed}, None, origin)
    return list(map(period_of, names))


def _following(first: Period) -> Iterator[Period]:
    for months in count(first.start.month - 1, MONTHS_IN[first.frequency]):
        yield replace(first, start=date(first.start.year + months // 12, months % 12 + 1, 1))
