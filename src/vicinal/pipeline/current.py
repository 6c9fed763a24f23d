"""The folders that a run needs, each named after all that it depends on.

Snakemake judges by dates and by records in the current directory, so it misses changed code, older files and
runs made from elsewhere. So a rule's output is a folder `<rule>-{key}`, where the key is a hash of the job's
script, library code, params and inputs, and the folder appears by one rename. One that exists is right, and
one that is needed and missing is made.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from snakemake.exceptions import IncompleteCheckpointException

from vicinal.files import fingerprint
from vicinal.pipeline.digests import script_digest

Folders = Callable[[], list[str]]
# What a rule takes as an input or a param.
Given = list[str] | Callable[[Any], list[str]]


@dataclass
class Current:
    """`current(rules.x)` stands where `rules.x.output` would, with its wildcards filled in."""

    wildcards: dict[str, Iterable[object] | Callable[[], Iterable[object]]] = field(default_factory=dict)
    """The values over which rules with each wildcard fan out."""
    _folders: dict[tuple[str, ...], str] = field(default_factory=dict)
    _asked: list[Folders] = field(default_factory=list)

    def __call__(self, *proxies: Any, **fixed: Iterable[object]) -> Given:
        def folders() -> list[str]:
            return [self._folder(proxy, job) for proxy in proxies for job in self._jobs(proxy, fixed)]

        self.keep(folders)
        return self.once_read(folders)

    def keep(self, folders: Folders) -> None:
        """Count these among the run's."""
        self._asked.append(folders)

    def so_far(self, form: Callable[[str], str] = str) -> Given:
        """Every folder that has been asked for."""
        asked = list(self._asked)
        return self.once_read(lambda: list(dict.fromkeys(form(it) for folders in asked for it in folders())))

    @staticmethod
    def once_read(folders: Folders) -> Given:
        """The folders or, if they hang on a checkpoint that is still to run, a function that waits for it."""
        try:
            return folders()
        except IncompleteCheckpointException:
            return lambda wildcards: folders()

    def _jobs(self, proxy: Any, fixed: dict[str, Iterable[object]]) -> list[dict[str, str]]:
        names = sorted(proxy.rule.wildcard_names - {"key"})
        ranges = [(self.wildcards | fixed)[name] for name in names]
        choices = product(*(map(str, it() if callable(it) else it) for it in ranges))
        return [dict(zip(names, values, strict=True)) for values in choices]

    def _folder(self, proxy: Any, wildcards: dict[str, str]) -> str:
        job = (proxy.rule.name, *wildcards.values())
        if job not in self._folders:
            inputs, params = (_settled(items, wildcards) for items in (proxy.input, proxy.params))
            names = {role: [Path(folder).name for folder in folders] for role, folders in inputs.items()}
            key = fingerprint(script_digest(Path(proxy.rule.script).stem), names, params)
            self._folders[job] = str(proxy.output[0]).format(key=key, **wildcards)
        return self._folders[job]


def _settled(items: Any, wildcards: dict[str, str]) -> dict[str, Any]:
    """Named inputs or params, with functions called as Snakemake will call them."""

    def settled(item: Any) -> Any:
        return item(SimpleNamespace(**wildcards)) if callable(item) else item

    return {name: settled(item) for name, item in items.items()}
