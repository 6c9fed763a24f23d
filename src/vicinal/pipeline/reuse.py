"""A variable's rows from an earlier job of the same rule, so that a revised cell costs only its own."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.parquet import ParquetFile, write_table

from vicinal.data.dataset import BY_VARIABLE, Dataset
from vicinal.files import fingerprint, read_json, write_json

# By variable, a hash of all that its rows depend on.
DIGESTS = "digests"


def variable_digests(dataset: Dataset, names: Iterable[str], setting: Any) -> dict[str, str]:
    """Of a dataset without earlier periods. `setting` stands for the job's code, params and other inputs."""
    parts = {field.name: getattr(dataset, field.name) for field in fields(dataset)}
    variables, decisions = parts.pop("variables"), parts.pop("decisions")
    frames = [parts.pop(name) for name in (*BY_VARIABLE, "denominators")]
    shared = [setting, len(variables), _hashed(dataset.ids), *map(_hashed, parts.values())]

    def digest(name: str) -> str:
        columns = [None if frame is None else frame.get(name) for frame in frames]
        rows = variables.loc[[name]], decisions[decisions["variable"] == name]
        return fingerprint(shared, *map(_hashed, (*columns, *rows)))

    return {name: digest(name) for name in names}


def _hashed(part: Any) -> str:
    if not isinstance(part, pd.DataFrame | pd.Series | pd.Index):
        return repr(part)
    rows = pd.util.hash_pandas_object(part, index=False, categorize=False)
    return hashlib.sha256(rows.to_numpy().tobytes()).hexdigest()


def earlier_folders(work: Path, rule: str, digests: Mapping[str, str]) -> dict[str, Path]:
    """By variable, a finished job that has its rows."""
    return {
        name: path.parent
        for path in sorted(work.glob(f"{rule}-*/{DIGESTS}"))
        for name, digest in read_json(path).items()
        if digests.get(name) == digest
    }


def add_earlier_rows(folder: Path, earlier: Mapping[str, Path], digests: Mapping[str, str]) -> None:
    """Completes a job's frames. They end in the order of their variables' names, as batches do."""
    sources = {source: [it for it in earlier if earlier[it] == source] for source in earlier.values()}
    files = {path.relative_to(source) for source in sources for path in source.rglob("*.parquet")}
    for file in files:
        parts = [ParquetFile(folder / file).read()] if (folder / file).exists() else []
        for source, names in sources.items():
            rows = ParquetFile(source / file).read()
            parts.append(rows.filter(pc.is_in(rows["variable"].cast(pa.large_string()), pa.array(names))))
        whole = pa.concat_tables([it for it in parts if len(it)] or parts[:1], promote_options="permissive")
        (folder / file).parent.mkdir(exist_ok=True)
        write_table(whole.sort_by("variable") if len(whole) else whole, folder / file)
    write_json(folder / DIGESTS, digests)
