"""`vicinal init`, `vicinal check` and `vicinal.load`: reading sources, and keeping nothing."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from vicinal.analyses.registry import load_study
from vicinal.data.periods import PERIOD
from vicinal.ingest.sources import urls
from vicinal.ingest.sources.copies import describe, local_path
from vicinal.ingest.sources.gather import check_pin, check_reviewed
from vicinal.pipeline.wiring import checked_registry
from vicinal.study.sources import Source

if TYPE_CHECKING:
    from vicinal.data.dataset import Dataset


@contextmanager
def locating(base: Path) -> Iterator[Callable[..., Path]]:
    """A function from a source to a local file. Downloads last as long as the context."""
    with TemporaryDirectory() as folder:

        @cache
        def locate(source: str, token_env: str | None = None, post: str | None = None) -> Path:
            if not urls.is_url(source):
                return local_path(source, base)
            from vicinal.ingest.sources.fetch import fetch

            return fetch(source, token_env, Path(folder), None, pinned=False, post=post).kept.path(
                Path(folder)
            )

        yield locate


def pinned(locate: Callable[..., Path], spec: Source) -> tuple[Path, str]:
    path = locate(spec.source, spec.token_env, spec.post)
    if not PERIOD.search(spec.source):
        check_pin(urls.public(spec.source), spec.sha256, describe(path))
    return path, path.name


def propose(
    boundaries: str, tables: list[str], min_coverage: float | None = None, decimal: str | None = None
) -> str:
    """A commented study. Its paths are absolute, so that it runs wherever it is saved."""
    from vicinal.ingest.propose.study import propose_study

    first, *others = (
        source if urls.is_url(source) else str(local_path(source, Path.cwd()))
        for source in [boundaries, *tables]
    )
    with locating(Path.cwd()) as locate:
        return propose_study(first, others, locate, min_coverage, decimal)


def audit(study_file: Path, plugins: Sequence[Path] = ()) -> str:
    """The join audit and a summary of each variable."""
    from vicinal.ingest.check import check_study
    from vicinal.pipeline.weights import check_neighbours

    study = load_study(study_file, checked_registry(plugins))
    check_reviewed(study, study_file.parent)
    with locating(study_file.parent) as locate:
        gal = locate(study.weights.source) if study.weights.source else None
        neighbours = partial(check_neighbours, study.weights.model_dump(mode="json"), gal)
        return check_study(study, partial(pinned, locate), study_file.name, neighbours=neighbours)


def load(study_file: str | Path, plugins: Sequence[str | Path] = ()) -> "Dataset":
    """A study's Dataset, as a run forms it, with its geometry. URLs are downloaded on every call.

    `study_file` is the path of the study. The paths in it count from its folder. `plugins` are the files
    of any plugins whose keys it has.

    Returns the `Dataset` of the current period, which holds the `earlier` ones. Nothing is written.

    >>> from vicinal.pipeline.installed import DEMOS
    >>> load(DEMOS["carolina"]).values.shape
    (100, 4)
    """
    from vicinal.ingest.check import read_study

    study, path = load_study(study_file, checked_registry(plugins)), Path(study_file)
    check_reviewed(study, path.parent)
    with locating(path.parent) as locate:
        return read_study(study, partial(pinned, locate), path.name)[2].dataset
