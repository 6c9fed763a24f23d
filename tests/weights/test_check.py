"""`vicinal check` refuses what the weights step would."""

import geopandas as gpd
import pytest
from support.server import Page, serving
from support.studies import write_project

from vicinal.driver.previews import audit
from vicinal.errors import FetchError, InputError


@pytest.fixture
def project(tmp_path):
    return write_project(tmp_path)


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ({"rule": "knn", "k": 81}, "at most 80"),
        ({"links": {"add": [["u000000", "nowhere"]]}}, "'nowhere', which the map lacks"),
        ({"rule": "file", "source": "absent.gal"}, "Cannot read absent.gal"),
        ({"rule": "file", "source": "short.gal"}, "lacks the units"),
    ],
)
def test_bad_weights(project, weights, message):
    (project.folder / "short.gal").write_text("1\nu000000 0\n")
    project.edit(lambda study: study.update(weights=weights))
    with pytest.raises(InputError, match=message):
        audit(project.study)


def test_points_need_a_rule_for_points(project):
    places = gpd.read_file(project.folder / "map.gpkg")
    places.set_geometry(places.centroid).to_file(project.folder / "map.gpkg")
    for rule in ("queen", "rook"):
        project.edit(lambda study, rule=rule: study.update(weights={"rule": rule}))
        with pytest.raises(InputError, match="need polygons"):
            audit(project.study)
    project.edit(lambda study: study.update(weights={"rule": "knn"}))
    assert "Neighbours by `knn`: 6 to 6 per unit" in audit(project.study)


def test_islands_are_listed(project):
    links = {"remove": [["u000000", other] for other in ("u000001", "u000009", "u000010")]}
    project.edit(lambda study: study.update(weights={"links": links}))
    assert "0 to 8 per unit\n  units without one (1): 'u000000'" in audit(project.study)


def test_a_map_cut_by_its_server(project):
    page = gpd.read_file(project.folder / "map.gpkg").to_json()[:-1] + ', "numberMatched": 589}'
    with serving() as server:
        server.pages["/items"] = Page(page.encode())
        project.edit(lambda study: study["boundaries"].update(source=f"{server.url}/items"))
        with pytest.raises(FetchError, match="counts 589 records, but its pages hold 81"):
            audit(project.study)
