"""Paging services for the loopback server, and a way to fetch from them."""

import json
import re
from dataclasses import dataclass, field

from support.server import Page


def as_json(content, **options):
    return Page(json.dumps(content).encode(), **options)


def ring(number):
    x, y = 4 + number % 5 / 10, 50 + number // 5 / 10
    return [
        [round(x + dx, 1), round(y + dy, 1)] for dx, dy in [(0, 0), (0, 0.1), (0.1, 0.1), (0.1, 0), (0, 0)]
    ]


def values(number):
    return {"OID": 3 * number + 1, "code": f"{number:04}", "people": 1000 + 37 * number % 101}


def feature(number):
    shape = {"type": "Polygon", "coordinates": [ring(number)]}
    return {"type": "Feature", "id": 3 * number + 1, "geometry": shape, "properties": values(number)}


def member(number):
    positions = " ".join(f"{y} {x}" for x, y in ring(number))
    return (
        f'<wfs:member><a:unit gml:id="unit.{number}"><a:code>{number:04}</a:code><a:shape>'
        f'<gml:Polygon gml:id="p{number}" srsName="urn:ogc:def:crs:EPSG::4326"><gml:exterior><gml:LinearRing>'
        f"<gml:posList>{positions}</gml:posList></gml:LinearRing></gml:exterior></gml:Polygon>"
        "</a:shape></a:unit></wfs:member>"
    )


@dataclass
class Office:
    """`units` records, `size` to a page, in every dialect. `slip` is what later pages start too early by."""

    server: object
    units: int = 25
    size: int = 10
    counts: bool = True
    links: bool = True
    slip: int = 0
    ignores_offset: bool = False
    later_units: int | None = None
    stated_extra: int = 0
    clock: int = 0
    people: dict = field(default_factory=dict)

    def __post_init__(self):
        self.server.services |= {
            "/rest/Units/FeatureServer": lambda *_: as_json({"layers": [{"id": 0, "name": "Units"}]}),
            "/rest/Units/FeatureServer/0": lambda *_: self.layer(True),
            "/rest/Units/MapServer/0": lambda *_: self.layer(False),
            "/rest/Units/FeatureServer/0/query": self.arcgis,
            "/rest/Units/MapServer/0/query": self.old_arcgis,
            "/collections/units": lambda *_: as_json({"id": "units", "links": []}),
            "/collections/units/items": self.ogc,
            "/wfs": self.wfs,
            "/v3/Rows": lambda query, _: self.odata(query, ""),
            "/v4/Rows": lambda query, _: self.odata(query, "@"),
            "/rows.csv": lambda query, _: self.linked(query, "csv"),
            "/rows.json": lambda query, _: self.linked(query, "json"),
        }

    @property
    def total(self):
        return self.units + self.stated_extra

    def page(self, offset):
        """The page's numbers, and the next offset if there is more."""
        offset = int(offset or 0)
        self.clock += 1
        if offset and self.later_units:
            self.units = self.later_units
        start = 0 if self.ignores_offset else max(offset - self.slip, 0)
        more = offset + self.size < self.units
        return range(start, min(start + self.size, self.units)), offset + self.size if more else None

    def layer(self, pages):
        fields = [{"name": "OID", "type": "esriFieldTypeOID"}]
        abilities = {"supportsPagination": pages}
        return as_json({"fields": fields, "maxRecordCount": 12, "advancedQueryCapabilities": abilities})

    def arcgis(self, query, _):
        if "returnCountOnly" in query:
            return as_json({"count": self.total})
        assert query["orderByFields"] == "OID"
        return self.esri(*self.page(query["resultOffset"]), query["f"])

    def old_arcgis(self, query, _):
        if "resultOffset" in query:
            return as_json({"error": {"code": 400, "message": "Pagination is not supported."}})
        if "returnCountOnly" in query:
            return as_json({"count": self.total})
        if "returnIdsOnly" in query:
            return as_json({"objectIds": [values(it)["OID"] for it in reversed(range(self.units))]})
        low, high = map(
            int, re.fullmatch(r"\(1=1\) AND OID >= (\d+) AND OID <= (\d+)", query["where"]).groups()
        )
        self.page(low - 1)
        found = [it for it in range(self.units) if low - 3 * self.slip <= values(it)["OID"] <= high]
        return self.esri(found[: self.size], len(found) > self.size, query["f"])

    def esri(self, numbers, more, form):
        notice = {"exceededTransferLimit": bool(more)}
        if form == "geojson":
            return as_json(
                {"type": "FeatureCollection", "properties": notice, "features": [*map(feature, numbers)]}
            )
        types = {"OID": "OID", "code": "String", "people": "Integer"}
        return as_json(
            {
                "objectIdFieldName": "OID",
                "geometryType": "esriGeometryPolygon",
                "spatialReference": {"wkid": 4326},
                "fields": [{"name": name, "type": f"esriFieldType{kind}"} for name, kind in types.items()],
                "features": [{"attributes": values(it), "geometry": {"rings": [ring(it)]}} for it in numbers],
                **notice,
            }
        )

    def geojson(self, numbers, **members):
        members |= {"numberMatched": self.total} if self.counts else {}
        content = {"type": "FeatureCollection", "features": [*map(feature, numbers)], **members}
        return as_json(content | {"timeStamp": f"2025-01-01T00:00:{self.clock}Z"}, headers={"ETag": '"1"'})

    def ogc(self, query, _):
        if query.get("f") == "html":
            return Page(b"<html></html>")
        numbers, following = self.page(query.get("offset"))
        return self.geojson(
            numbers, links=[{"rel": "next", "href": f"items?offset={following}"}] if following else []
        )

    def wfs(self, query, _):
        hits = query.get("resultType") == "hits"
        numbers, following = ([], None) if hits else self.page(query.get("startIndex"))
        if "outputFormat" in query:
            return self.geojson(numbers)
        matched = self.total if self.counts or hits else "unknown"
        link = f' next="{self.server.url}/wfs?request=GetFeature&amp;startIndex={following}"'
        return Page(
            '<?xml version="1.0"?>\n<wfs:FeatureCollection xmlns:wfs="http://www.opengis.net/wfs/2.0" '
            'xmlns:gml="http://www.opengis.net/gml/3.2" xmlns:a="urn:a" '
            f'numberMatched="{matched}" numberReturned="{len(numbers)}" '
            f'timeStamp="{self.clock}"{link if following and self.links else ""}>'
            f"{''.join(map(member, numbers))}</wfs:FeatureCollection>".encode()
        )

    def rows(self, numbers):
        return [{"code": f"{it:04}", "jobs": self.people.get(it, 300 + 53 * it % 97)} for it in numbers]

    def odata(self, query, at):
        if not at and "$format" not in query:
            return Page(b'<feed xmlns:d="http://schemas.microsoft.com/ado/2007/08/dataservices"></feed>')
        numbers, following = self.page(query.get("$skip"))
        content = {"@odata.context" if at else "odata.metadata": "$metadata", "value": self.rows(numbers)}
        if self.counts and ("$count" if at else "$inlinecount") in query:
            content[f"{at}odata.count"] = self.total if at else str(self.total)
        return as_json(
            content | ({f"{at}odata.nextLink": f"Rows?$format=json&$skip={following}"} if following else {})
        )

    def linked(self, query, form):
        numbers, following = self.page(query.get("from"))
        headers = {"Link": f'<?from={following}>; rel="next"'} if following else {}
        headers |= {"X-Total-Count": str(self.total)} if self.counts else {}
        if form == "json":
            return as_json(self.rows(numbers), headers=headers)
        lines = [f'{row["code"]},{row["jobs"]},"two\r\nlines"' for row in self.rows(numbers)]
        return Page("\r\n".join(["\ufeffcode,jobs,note", *lines]).encode(), headers=headers)
