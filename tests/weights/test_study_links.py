import pandas as pd
from support.studies import SIDE, write_project


def test_a_study_matches_gal_and_link_codes_as_it_matches_tables(tmp_path):
    project, n = write_project(tmp_path), SIDE * SIDE
    ring = "".join(f"U{unit:06d} 1\nU{(unit + 1) % n:06d}\n" for unit in range(n))
    (tmp_path / "ring.gal").write_text(f"{n}\n{ring}")
    weights = {"rule": "file", "source": "ring.gal", "links": {"add": [["U000000", "u000040"]]}}
    project.edit(lambda study: study.update(weights=weights))
    project.vicinal("run", "--cores", 1, "--", "--until", "weights")
    (stored,) = project.output.glob("work/weights-*/tables/neighbours.parquet")
    links = pd.read_parquet(stored)
    assert len(links) == n + 2
    assert links["neighbour"][links["id"] == "u000000"].tolist() == ["u000001", "u000040"]
