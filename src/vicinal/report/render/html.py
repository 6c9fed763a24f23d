"""A document as one HTML file that needs no network."""

import base64
from collections.abc import Sequence
from importlib.resources import files

import jinja2

from vicinal.report.chapter import Context
from vicinal.report.document import Document
from vicinal.report.render.past import CHANGES

SCRIPTS = ("data", "raster", "map", "dots", "profile", "search", "tables", "overflow", "address", "explorer")


class Pages:
    """Renders the national page and the regions'."""

    def __init__(self, context: Context, logo: bytes | None) -> None:
        results, say = context.results, context.say
        environment = jinja2.Environment(
            loader=jinja2.PackageLoader("vicinal.report", "assets"),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        blocks = vars(environment.get_template("blocks.html").module)["blocks"]
        assets = files("vicinal.report") / "assets"
        sizes = [it.position for it in results.indicators.values() if it.size_only]
        others = [it.position for it in results.indicators.values() if not it.size_only]
        dated = context.timeline.has_past
        scripts = ("time",) * dated + SCRIPTS
        views = [(it.name, it.title) for it in context.layers.values()]
        views[1:1] = [(name, say(f"time.{name}")) for name in CHANGES if dated]
        shared = {
            "text": say.group("ui"),
            "views": views,
            "period": say("past.period") if dated else "",
            "logo": logo and base64.b64encode(logo).decode(),
            "script": "\n".join((assets / f"{name}.js").read_text(encoding="utf-8") for name in scripts),
            "groups": [(say("ui.indicators"), others), (say("ui.sizes"), sizes)],
            "rendered": lambda section: blocks(section.blocks),
        }
        self._page = environment.get_template("page.html", globals=shared)

    def render(self, document: Document, payload: str, links: Sequence[tuple[str, str]]) -> str:
        """`links` are the titles and relative paths of related reports."""
        return self._page.render(document=document, payload=payload, links=links).lstrip()
