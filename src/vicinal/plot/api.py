"""The functions of `vicinal.plot`. The report's chapters do the drawing."""

from typing import Any

from vicinal.analyses.autocorrelation.chapter import AutocorrelationChapter
from vicinal.analyses.history.chapter import HistoryChapter
from vicinal.analyses.verdicts.phrases import ROBUST_TESTS
from vicinal.errors import InputError
from vicinal.plot.picture import Picture
from vicinal.plot.subject import Source, Subject
from vicinal.report.content.indicators import layer_map


def values(source: Source, variable: str, *, language: str | None = None) -> Picture:
    """The map of a variable in the current period, in classes with about as many places each.

    Parameters
    ----------
    source : a Dataset from `vicinal.load`, or a release from `vicinal.open_release`.
    variable : its name in the study.
    language : `en`, `fr` or `nl`. By default the release's, or English.

    Returns
    -------
    A `Picture`, which a notebook shows and `.save("name.svg")` writes.

    >>> import vicinal
    >>> from vicinal.pipeline.installed import DEMOS
    >>> vicinal.plot.values(vicinal.load(DEMOS["carolina"]), "births")
    Picture(title='Births, 1974-78')
    """
    it = Subject(source, variable, language)
    return it.picture(layer_map(it.context, "values", it.indicator, it.area))


def clusters(
    source: Source, variable: str, *, graph: Any = None, seed: int | None = None, language: str | None = None
) -> Picture:
    """The map of a variable's local clusters. They are those of its ranks.

    Parameters
    ----------
    source : a Dataset from `vicinal.load`, or a release from `vicinal.open_release`.
    variable : its name in the study.
    graph, seed : for a Dataset, which is tested as in a run with the default settings. By default
        `vicinal.neighbours(source)` and 1. A release has its own results.
    language : `en`, `fr` or `nl`. By default the release's, or English.

    Returns
    -------
    A `Picture`, which a notebook shows and `.save("name.svg")` writes.

    >>> import vicinal
    >>> from vicinal.pipeline.installed import DEMOS
    >>> vicinal.plot.clusters(vicinal.load(DEMOS["carolina"]), "non_white")
    Picture(title='Non-white births, 1974-78')
    """
    it = Subject(source, variable, language, [AutocorrelationChapter])
    it.add_tests(graph, seed)
    return it.picture(layer_map(it.context, "clusters", it.indicator, it.area))


def scatter(
    source: Source, variable: str, *, graph: Any = None, seed: int | None = None, language: str | None = None
) -> Picture:
    """The Moran scatterplot, with the classic and the robust line.

    Drawn from a release, it also names the places that the classic test rests on.

    Parameters
    ----------
    source : a Dataset from `vicinal.load`, or a release from `vicinal.open_release`.
    variable : its name in the study.
    graph, seed : for a Dataset, which is tested as in a run with the default settings. By default
        `vicinal.neighbours(source)` and 1. A release has its own results.
    language : `en`, `fr` or `nl`. By default the release's, or English.

    Returns
    -------
    A `Picture`, which a notebook shows and `.save("name.svg")` writes.

    >>> import vicinal
    >>> from vicinal.pipeline.installed import DEMOS
    >>> vicinal.plot.scatter(vicinal.load(DEMOS["carolina"]), "non_white")
    Picture(title='Non-white births, 1974-78')
    """
    it = Subject(source, variable, language, [AutocorrelationChapter])
    it.add_tests(graph, seed, ROBUST_TESTS[:1])
    if figure := it.context[AutocorrelationChapter].scatterplot(it.indicator, it.area):
        return it.picture(figure)
    raise InputError(f"{variable!r} was not tested, so it has no scatterplot. Map it with `plot.values`.")


def series(source: Source, variable: str, *, language: str | None = None) -> Picture:
    """The whole map's figure through the periods, in the band of its middle places.

    Parameters
    ----------
    source : a Dataset from `vicinal.load`, or a release from `vicinal.open_release`.
    variable : its name in the study.
    language : `en`, `fr` or `nl`. By default the release's, or English.

    Returns
    -------
    A `Picture`, which a notebook shows and `.save("name.svg")` writes.

    >>> import vicinal
    >>> from vicinal.pipeline.installed import DEMOS
    >>> vicinal.plot.series(vicinal.load(DEMOS["incomes"]), "income")
    Picture(title='Income per head at current prices')
    """
    it = Subject(source, variable, language, [HistoryChapter])
    if not it.context.timeline.has_past:
        raise InputError(
            "A series takes two periods or more, and this study has no earlier one. Give its tables a "
            "`period` (see docs/time.md), or map the variable with `plot.values`."
        )
    it.add_figures()
    history = it.context[HistoryChapter]
    if not history.shifts(it.indicator, it.area):
        raise InputError(
            f"{variable!r} has no figure that can be compared over time. Map it with `plot.values`."
        )
    return it.picture(history.course(it.indicator, it.area), dated=False)
