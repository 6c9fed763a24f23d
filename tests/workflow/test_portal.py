"""From two pasted addresses to a release that is kept up to date."""

from support.services import Office
from support.studies import Project, command


def test_paged_services_are_proposed_checked_and_refreshed(server, tmp_path):
    office, project = Office(server), Project(tmp_path)
    addresses = server.url + "/collections/units", server.url + "/v3/Rows"
    project.study.write_text(command("vicinal", "init", *addresses).stdout)
    assert "25" in command("vicinal", "check", project.study).stdout
    project.vicinal("refresh")
    assert list(project.table("units")["jobs"]) == [row["jobs"] for row in office.rows(range(25))]
    project.vicinal("refresh")
    assert project.status["outcome"] == "unchanged"
    office.slip = 1
    assert "repeats records" in project.vicinal("refresh", expect=1).stderr
    assert len(project.releases()) == 1
