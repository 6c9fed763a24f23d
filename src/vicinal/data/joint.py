"""The variables of the joint steps, chosen and transformed once for outliers and covariance."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.linalg import helmert
from scipy.special import logsumexp

from vicinal.data import transforms
from vicinal.data.codes import Reason
from vicinal.data.dataset import Compositions, Dataset
from vicinal.data.selection import left_out
from vicinal.data.transforms import Transform
from vicinal.errors import InputError, some, suggestion
from vicinal.frames import Floats, Integers

TRANSFORMS = ("auto", "none", "log", "logit")
PERCENT = 100.0


@dataclass(frozen=True)
class Counted:
    """A variable that is scale * count / base."""

    bases: Floats
    scale: float
    is_share: bool


@dataclass(frozen=True)
class Joint:
    """q variables in use, as p <= q coordinates: each composition has one coordinate fewer than parts."""

    values: pd.DataFrame
    """The coordinates by id, each named after its variable."""
    variables: pd.DataFrame
    """By variable, those left out included: transform, reason, detail."""
    transforms: dict[Hashable, Transform]
    """Of the q variables in use."""
    loadings: Floats
    """(q, p), with orthonormal columns: coordinates = transformed variables @ loadings."""
    compositions: list[list[int]]
    """The positions of each composition's parts among the q variables."""
    counted: dict[Hashable, Counted]
    """Those of the q variables that are declared as a count and its base."""

    def in_user_units(self, coordinates: Floats, observed: Floats, rows: Integers) -> Floats:
        """Values (m, q) of the units `rows` at `coordinates` (m, p). Parts keep their `observed` total."""
        maps = list(self.transforms.values())
        transformed = coordinates @ self.loadings.T
        for parts in self.compositions:
            total = logsumexp([maps[part].forward(observed[:, part], rows) for part in parts], axis=0)
            transformed[:, parts] += (total - logsumexp(transformed[:, parts], axis=1))[:, None]
        return np.column_stack([one.inverse(transformed[:, at], rows) for at, one in enumerate(maps)])


def joint_variables(dataset: Dataset) -> Joint:
    """Choose and transform the variables that are analysed together.

    Units whose population is zero have no say, and get no coordinates. Compositions become isometric
    log-ratios (Egozcue et al. 2003).

    >>> values = pd.DataFrame({"a": np.arange(20.0), "b": 20 - np.arange(20.0), "c": 1.0})
    >>> joint_variables(Dataset.of(values)).variables["reason"].tolist()
    ['', 'redundant', 'constant']
    """
    values, settings = dataset.values, _checked_settings(dataset.variables)
    groups = _checked_compositions(values, dataset.compositions)
    if dataset.population is not None:
        values = values.mask(dataset.population <= 0, axis=0)
    size_only = [name for name in values.columns if settings[name]["size_only"]]
    reasons = left_out(values, size_only, [part for group in groups for part in group])
    used = [name for name in values.columns if name not in reasons]
    groups = [kept for group in groups if len(kept := [part for part in group if part in used]) > 1]

    maps: dict[Hashable, Transform] = {}
    counted: dict[Hashable, Counted] = {}
    for name in used:
        base = dataset.bases[name].to_numpy(float) if settings[name]["model"] else None
        maps[name] = _transform(values[name], settings[name], base, any(name in group for group in groups))
        if base is not None:
            counted[name] = Counted(base, settings[name]["scale"], settings[name]["model"] == "share")
    reasons |= {group[0]: (Reason.REFERENCE_PART, ", ".join(map(str, group[1:]))) for group in groups}
    positions = [[used.index(part) for part in group] for group in groups]
    coordinates, loadings = _coordinates(values[used].to_numpy(), list(maps.values()), positions)

    rows = [
        (maps[name].name if name in maps else "", *map(str, reasons.get(name, ("", "")))) for name in values
    ]
    return Joint(
        pd.DataFrame(coordinates, index=values.index, columns=[name for name in used if name not in reasons]),
        pd.DataFrame(rows, index=dataset.variables.index, columns=["transform", "reason", "detail"]),
        maps,
        loadings,
        positions,
        counted,
    )


def _checked_settings(variables: pd.DataFrame) -> dict[Hashable, dict]:
    settings = variables.to_dict("index")
    for name, setting in settings.items():
        if (transform := setting["transform"]) not in TRANSFORMS:
            raise InputError(
                f"Unknown transform {transform!r} for {name!r}. {suggestion(str(transform), TRANSFORMS)}"
            )
    return settings


def _checked_compositions(values: pd.DataFrame, compositions: Compositions) -> list[list[Hashable]]:
    """Each composition's parts, sorted by name."""
    if not isinstance(compositions, Mapping):
        raise InputError("Give each composition a name, as in {'ages': ['young', 'adult', 'old']}.")
    seen: set[Hashable] = set()
    for title, parts in compositions.items():
        if isinstance(parts, str) or len(parts) < 2:
            raise InputError(f"The composition {title!r} needs a list of at least two variables.")
        for part in parts:
            if part not in values.columns:
                advice = suggestion(str(part), map(str, values.columns))
                raise InputError(f"The composition {title!r} names {part!r}, which is no variable. {advice}")
            if part in seen:
                raise InputError(f"The composition {title!r} repeats {part!r}. Name each part once.")
            if (negative := values[part] < 0).any():
                raise InputError(
                    f"{part!r} is negative for {some(values.index[negative])}, so it is no part of a whole. "
                    f"Correct those cells or take it out of the composition {title!r}."
                )
            seen.add(part)
    return [sorted(parts, key=str) for parts in compositions.values()]


def _transform(column: pd.Series, setting: dict, base: Floats | None, is_part: bool) -> Transform:
    values = column.to_numpy()
    half_count = None if base is None else 0.5 * abs(setting["scale"]) / np.where(base > 0, base, np.nan)
    if is_part:
        return transforms.LogPart(transforms.zero_margin(values) if half_count is None else half_count)
    if setting["transform"] == "none":
        return transforms.identity(values)
    if setting["transform"] == "log":
        return transforms.shifted_power(values, 0.0)
    if half_count is not None and (setting["model"] == "share" or setting["transform"] == "logit"):
        logit = transforms.Logit(setting["scale"], half_count)
        if np.array_equal(np.isnan(logit.forward(values)), np.isnan(values)):
            return logit
    if setting["transform"] == "logit":
        return _plain_logit(column, setting["scale"])
    return transforms.best_power(values)


def _plain_logit(column: pd.Series, scale: float) -> transforms.Logit:
    """The logit of fractions or percentages, or of shares of `scale` if that is given."""
    values = column.to_numpy()
    whole = scale if scale != 1 else (1.0 if np.nanmedian(values) <= 1 else PERCENT)
    if (outside := (values < 0) | (values > whole)).any():
        raise InputError(
            f"The logit of {column.name!r} needs values from 0 to {whole:g}, and those of "
            f"{some(column.index[outside])} are not. Correct them or use the transform 'auto'."
        )
    return transforms.Logit(whole, transforms.zero_margin(values, whole - values))


def _coordinates(values: Floats, maps: list[Transform], groups: list[list[int]]) -> tuple[Floats, Floats]:
    """Coordinates (n, p) and loadings (q, p). A part is set against the geometric mean of earlier ones."""
    transformed = np.empty_like(values, dtype=float)
    for position, transform in enumerate(maps):
        transformed[:, position] = transform.forward(values[:, position])
    loadings = np.eye(len(maps))
    for parts in groups:
        contrasts = -helmert(len(parts)).T
        loadings[np.ix_(parts, parts[1:])] = contrasts
        logs = transformed[:, parts]
        logs[~values[:, parts].any(axis=1)] = np.nan
        transformed[:, parts[1:]] = (logs[:, :, None] * contrasts).sum(axis=1)
    references = [parts[0] for parts in groups]
    return np.delete(transformed, references, axis=1), np.delete(loadings, references, axis=1)
