"""The order of releases. Each names the one before it; clocks, which can be wrong, only settle ties."""

from collections.abc import Mapping

Previous = Mapping[str, str | None]


def line_of(name: str | None, previous: Previous) -> list[str]:
    """This release and those that it descends from, oldest first."""
    line: dict[str, None] = {}
    while name and name in previous and name not in line:
        line[name] = None
        name = previous[name]
    return list(reversed(line))


def last_of(previous: Previous) -> str | None:
    """The release that no other follows."""
    return max(previous.keys() - previous.values(), default=None)


def in_order(previous: Previous, latest: str | None) -> list[str]:
    """Oldest first: abandoned branches, the line that leads to `latest`, then what follows `latest`."""
    own = set(line_of(latest, previous))

    def position(name: str) -> tuple[bool, str, int, str]:
        line = line_of(name, previous)
        return name in own or latest in line, line[0], len(line), name

    return sorted(previous, key=position)
