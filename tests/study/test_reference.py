import json

import jsonschema
import pytest
import yaml
from support.shared import CHECKOUT

from vicinal import reference


def test_the_schema_and_its_page_follow_the_model():
    hint = "Run `make schema`."
    assert (CHECKOUT / reference.SCHEMA_FILE).read_text() == reference.schema_text(), hint
    assert (CHECKOUT / reference.REFERENCE_FILE).read_text() == reference.reference_text(), hint


def test_the_page_of_outputs_follows_the_declared_tables():
    page = (CHECKOUT / reference.OUTPUTS_FILE).read_text(encoding="utf-8")
    assert page == reference.outputs_text(page), "Run `make schema`."


def test_the_schema_accepts_the_demo_and_refuses_an_unknown_key():
    schema = json.loads(reference.schema_text())
    demo = yaml.safe_load((CHECKOUT / "config/demo.yaml").read_text())
    jsonschema.validate(demo, schema)
    with pytest.raises(jsonschema.ValidationError, match="sead"):
        jsonschema.validate(demo | {"sead": 1}, schema)
