"""A document as one HTML file that needs no network."""

import base64
from collections.abc import Iterator, Sequence
from importlib.resources import files

import jinja2

from vicinal.report.areas import Area
from vicinal.report.chapter import Context
from vicinal.report.content.regional import never_known
from vicinal.report.document import Document
from vicinal.report.render.packing import deflated
from vicinal.report.render.past import CHANGES

SCRIPTS = (
    "data",
    "raster",
    "map",
    "dots",
    "profile",
    "search",
    "lists",
    "tables",
    "overflow",
    "address",
    "explorer",
)
# With more views of the map, the last button is a menu of the rest.
MOST_BUTTONS = 7
OPEN_ROWS = 200


class Pages:
    """Renders the national page and the regions'."""

    def __init__(self, context: Context, logo: bytes | None) -> None:
        self._context, say = context, context.say
        environment = jinja2.Environment(
            loader=jinja2.PackageLoader("vicinal.report", "assets"),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        environment.globals |= {"say": say, "packed": deflated, "open_rows": OPEN_ROWS}
        blocks = vars(environment.get_template("blocks.html").module)["blocks"]
        assets = files("vicinal.report") / "assets"
        dated = context.timeline.has_past
        scripts = ("time",) * dated + SCRIPTS
        views = [(it.name, it.title) for it in context.layers.values()]
        views[1:1] = [(name, say(f"time.{name}")) for name in CHANGES if dated]
        shared = {
            "text": say.group("ui"),
            "views": views,
            "other_views": views[MOST_BUTTONS - 1 :] if len(views) > MOST_BUTTONS else [],
            "period": say("past.period") if dated else "",
            "logo": logo and base64.b64encode(logo).decode(),
            "script": "\n".join((assets / f"{name}.js").read_text(encoding="utf-8") for name in scripts),
            "regional": say.group("regional"),
            "rendered": lambda section: blocks(section.blocks),
        }
        self._page = environment.get_template("page.html", globals=shared)

    def render(
        self, area: Area, document: Document, payload: str, links: Sequence[tuple[str, str]]
    ) -> Iterator[str]:
        """The page in pieces. `links` are the titles and relative paths of the regions' reports."""
        say, absent = self._context.say, never_known(self._context, area)
        offered = [it for it in self._context.results.indicators.values() if it not in absent]
        groups = [
            (say("ui.indicators"), [it for it in offered if not it.size_only], False),
            (say("ui.sizes"), [it for it in offered if it.size_only], False),
            (say("regional.no_data"), absent, True),
        ]
        return self._page.generate(
            document=document, payload=payload, links=links, groups=groups, is_region=bool(area.region)
        )
