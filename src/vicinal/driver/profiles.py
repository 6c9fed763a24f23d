"""`vicinal profile`: a page per place, from a release's own files."""

from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path

import numpy as np
import pandas as pd

from vicinal.analyses.plugins import load_plugins
from vicinal.analyses.registry import Registry
from vicinal.errors import InputError
from vicinal.release.folders import Release
from vicinal.release.opened import OpenedRelease
from vicinal.release.reported import release_outline, release_results
from vicinal.report.chapter import Context
from vicinal.report.file_names import distinct, slug
from vicinal.report.printed import PrintedProfiles
from vicinal.report.render.pdf import typeset_profiles
from vicinal.report.results import Results
from vicinal.report.wording import user_text

MOST_CANDIDATES = 12


def write_profiles(
    release: OpenedRelease, places: Sequence[str], folder: Path, plugins: Sequence[Path] = ()
) -> list[Path]:
    """Without `places`, of every place. Nothing is written unless all are found."""
    if any(Release(it).is_readable for it in (folder.resolve(), *folder.resolve().parents)):
        raise InputError(f"{folder} lies in a release, which never changes. Choose another --output.")
    context = Context(*release_results(release, Registry(load_plugins(plugins))))
    results = context.results
    units = list(dict.fromkeys(_find(results, it) for it in places)) or list(range(len(results.ids)))
    names = zip(results.ids, results.tables["units"]["name"], strict=True)
    stems = distinct((slug(code if code == name else f"{code} {name}") for code, name in names), "-")
    paths = [folder / f"{stems[unit]}.pdf" for unit in units]
    printed = PrintedProfiles(context, release_outline(release))
    folder.mkdir(parents=True, exist_ok=True)
    for path, page in zip(paths, typeset_profiles(map(printed.page, units), context.say), strict=True):
        path.write_bytes(page)
    return paths


def _find(results: Results, place: str) -> int:
    """By its code, else by a name as it is written, else by either without case, accents and hyphens."""
    others = results.tables["other_names"]
    everyone = np.arange(len(results.ids))
    owners = np.concatenate([everyone, everyone, everyone, results.units_of(others["id"])])
    names = np.concatenate([results.ids, results.tables["units"]["name"], results.names, others["name"]])
    owners, names = owners[(owners >= 0) & (names != "")], names[(owners >= 0) & (names != "")]
    if place in results.ids:
        return int(results.ids.get_indexer(pd.Index([place], dtype=object))[0])
    key, keys = slug(place), pd.Series([slug(name) for name in names], dtype=object)
    # A name that differs from another only in its accents or hyphens is no safe choice.
    found = np.unique(owners[keys == key])
    if len(found) == 1:
        return int(found[0])
    if len(found):
        raise InputError(f"{len(found)} places are called {place!r}. Give a code:\n{_listed(results, found)}")
    alike = keys.str.contains(key, regex=False) | keys.isin(get_close_matches(key, set(keys), cutoff=0.75))
    near = np.unique(owners[alike])
    advice = f"Did you mean:\n{_listed(results, near)}" if len(near) else "tables/units.csv lists them."
    raise InputError(f"No place has the code or name {place!r}. {advice}")


def _listed(results: Results, units: np.ndarray) -> str:
    """The most populous first."""
    units = units[np.argsort(-results.population[units], kind="stable")]
    names = results.tables["units"]["name"].to_numpy()
    lines = [
        f"  {user_text(results.ids[unit])}  "
        + ", ".join(filter(None, [user_text(names[unit]), results.regions[unit]]))
        for unit in units[:MOST_CANDIDATES]
    ]
    return "\n".join(lines + [f"  and {len(units) - len(lines):,} more"] * (len(units) > len(lines)))
