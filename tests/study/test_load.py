import pytest
from support.shared import CHECKOUT

from vicinal.analyses.registry import load_study, parse_study
from vicinal.errors import InputError
from vicinal.study import sources
from vicinal.study.section import Section

MAP = "boundaries: {source: m.gpkg, id: code}\n"


@pytest.fixture
def load(tmp_path):
    def load(text):
        (tmp_path / "s.yaml").write_bytes(text.encode() if isinstance(text, str) else text)
        return load_study(tmp_path / "s.yaml")

    return load


@pytest.mark.parametrize("code", ["NO", "01000", "1.10", "1e3", "2021-03-31", "12:30", "on", "NULL", "1_000"])
def test_codes_stay_as_typed(load, code):
    study = load(f"boundaries:\n  source: m\n  id: code\n  where:\n    {code}: {code}\n")
    assert study.boundaries.where == {code: code}


def test_numbers_and_switches_are_converted_where_the_model_wants_them(load):
    study = load("boundaries: {source: m, id: c, dissolve: yes}\nseed: 010\nmin_coverage: 5e-1\nweights:\n")
    assert (study.boundaries.dissolve, study.seed, study.min_coverage) == (True, 10, 0.5)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_saved_on_windows(load, encoding):
    assert load(f"title: Liège\n{MAP}".replace("\n", "\r\n").encode(encoding)).title == "Liège"


def test_anchors_share_keys(load):
    study = load(MAP + "tables:\n- &t {source: a, id: k, decimal: ','}\n- {<<: *t, source: b}")
    assert [(table.source, table.decimal) for table in study.tables] == [("a", ","), ("b", ",")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "a study is a mapping"),
        ("title: x", "`boundaries` is missing"),
        (MAP + "seed: 1\nseed: 2", "line 3: the key 'seed' appears twice"),
        ("boundaries:\n\tsource: m", "line 2.*spaces, not tabs"),
        ("title:\xa0x\n" + MAP, "no-break spaces"),
        (MAP + "title: [", "line 2"),
        (MAP + "populaton: p", "unknown key 'populaton'. Did you mean 'population'"),
        (MAP + "variables: {a: {cont: x}}", "in `variables.a`, unknown key 'cont'. Did you mean 'count'"),
        (MAP + "variables: {a: {value: x, count: y}}", "either `value` or `count`"),
        (MAP + "variables: {a: {value: x, model: share}}", "`model` only applies"),
        (MAP + "tables:\n- source: t\n  id: #2", r"`tables\[1\].id` is empty.*quotes"),
        (MAP + "tables: [{source: t, id: k, id_pattern: '\\d+'}]", "parentheses"),
        (MAP + "tables: [{source: t, id: k, id_pattern: '('}]", "no regular expression"),
        (MAP + "tables: [{source: t, id: k, encoding: hex}]", "unknown encoding"),
        (MAP + "tables: [{source: t, id: k, where: {a: {min: 2, max: 1}}}]", "`min` is above `max`"),
        (MAP + "tables: [{source: t, id: k, columns: {a: {column: b, combine: mean}}}]", "go together"),
        (MAP + "min_coverage: 95", "`min_coverage` is '95', but should be less than or equal to 1"),
        (MAP + "title: !!python/name:os.getcwd ''", "line 2"),
        (f"title: Liège\n{MAP}".encode("cp1252"), "Save the study file as UTF-8"),
    ],
)
def test_faults_name_the_file_the_place_and_the_remedy(load, text, message):
    with pytest.raises(InputError, match=f"s.yaml.*{message}"):
        load(text)


def test_missing_file(tmp_path):
    with pytest.raises(InputError, match="cannot read the study file"):
        load_study(tmp_path / "none.yaml")


def test_a_code_that_another_parser_made_false_is_refused():
    with pytest.raises(InputError, match="Put the text in quotes"):
        parse_study({"boundaries": {"source": "m", "id": "c", "where": {"country": False}}}, "config")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("path", sorted(CHECKOUT.glob("config/examples/*.yaml")), ids=lambda path: path.name)
def test_examples_load_and_survive_a_dump(path):
    study = load_study(path)
    assert parse_study(study.model_dump(mode="json"), "dump") == study


def test_every_key_of_a_source_is_documented():
    models = [
        model for model in vars(sources).values() if isinstance(model, type) and issubclass(model, Section)
    ]
    fields = [(model.__name__, *field) for model in models for field in model.model_fields.items()]
    assert fields
    assert [(model, name) for model, name, field in fields if not field.description] == []
