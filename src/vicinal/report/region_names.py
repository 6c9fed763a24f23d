"""Names for regions that the map gives only as codes. Tables and file names keep the codes."""

import re
from collections.abc import Mapping
from typing import Any

from babel import Locale

from vicinal.data.names import spaced_words
from vicinal.report.wording import user_text

# The codes alone cannot tell: BE, FR and LU are also Swiss cantons.
COUNTRY_COLUMN = re.compile(r"\b(cntr|ctry|country|pays|nuts ?0|iso a ?2)\b")
# Where the European Union's codes are not those of ISO 3166.
EU_CODES = {"EL": "GR", "UK": "GB"}


def region_names(provenance: Mapping[str, Any]) -> dict[str, str]:
    """By code: a country's name in the report's language, or else the first that the map or a table has."""
    study, names = provenance["study"], dict[str, str]()
    for source in provenance.get("inputs", ()):
        names = source["detected"].get("region_names", {}) | names
    boundaries = study.get("boundaries", {})
    if COUNTRY_COLUMN.search(spaced_words(boundaries.get("region") or "")):
        countries = Locale.parse(study["language"]).territories
        names |= {code: name for code, name in countries.items() if code.isalpha()}
        names |= {code: countries[iso] for code, iso in EU_CODES.items()}
    chosen = set(boundaries.get("region_names", {}).values())
    return {user_text(code): user_text(name) for code, name in names.items() if code not in chosen}
