"""What a file's marks mean, by its own legend or by the standard that it follows."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

from vicinal.data.codes import Flag
from vicinal.data.flags import BETWEEN

ZERO, NORMAL = "zero", "normal"
PHRASES = {
    Flag.CONFIDENTIAL: r"confiden[tcz]i|suppressed|withheld|disclos|secret|segreto|geheim|vertrouwelijk"
    r"|vertraulich|ocult[oa]|inibid|omitid|sigilo|tajemnic|sekretess|salassa|秘匿",
    Flag.UNAVAILABLE: r"not (yet )?(available|applicable)|unavailable|no data|^missing|n[oa]n? dispon[ií]"
    r"|indispon[ií]|sans objet|não (se aplica|dispon)|nicht (verfügbar|sinnvoll)|unbekannt|keine angabe"
    r"|fällt später an|onbekend|niet beschikbaar|gegevens ontbreken|brak (danych|informacji)|saknas|不詳",
    Flag.BREAK: r"\bbreaks?\b|rupture|reeksbreuk|trendbreuk|reihenbruch|\bbruch|ruptura|quebra|interruzione",
    Flag.PROVISIONAL: r"provis(ional|oire|óri)|provvisori|pr[eé]limin[aä]|voorlopig|vorläufig|wstępn|速報",
    Flag.UNRELIABLE: r"unreliable|low reliability|with caution|(peu|non|pas) fiable|poco (fiable|attendibile)"
    r"|avec prudence|onbetrouwbaar|unsicher|nicht sicher|aussagewert eingeschränkt|eingeschränkter aussage",
    Flag.ESTIMATED: r"^(eurostat |valeur |valor |dato )?(estim|stima|geschätzt|schätzung|geschat|schatting)",
    Flag.REVISED: r"^(valeur |valor |dato )?(r[eé]vis[eéa]|revidiert|berichtigt|herzien|rettificat)",
    Flag.FORECAST: r"^(forecast|prévision|prognose|previsi[oó]n)",
    Flag.OTHER_DEFINITION: r"d[eé]finition diff",
}
# The whole entry must say so: a note may begin with a dash too, as in "- Zero values are left out".
MEANS_ZERO = re.compile(
    r"((represents|means|indicates|denotes|magnitude|quantity|value|data|dado|dato|valor|valore|valeur|résultat"
    r"|donnée|numérico|igual|a|is|equals?|to|true|exactly|absolute|genau|precies|rigoureusement) )*"
    r"(z[eé]ro|cero|nil|nihil|nul(l|le|o|lo)?|noll|néant|nichts( vorhanden)?|intet|no cases"
    r"|zjawisko nie wystąpiło|il fenomeno non esiste|皆無)"
    r"( (exat|exact|absolu|assolut)\w*)?($|\s*[,.(]| (não|not|no) result| or (rounded|less|negligible))"
)
MEANS_NORMAL = re.compile(r"normal( value)?|free( \(free for publication\))?|free for publication")
MARK = r"[(\[]?(?:[A-Za-z]{1,2}|[^\w\s=()\[\],;\"']{1,5})[)\]]?|[(\[]?\d{1,2}[)\]]|[¹²³⁴-⁹]+"
ENTRY = re.compile(rf"[\"'“„«]?({MARK})[\"'”“»]?(\s*=\s*|\s*:\s+|\s+[-–]\s+|\s+)(\S.*)")
HEADING = re.compile(r"^[^\W\d][\w ]{3,30}:\s+")
NEXT_ENTRY = re.compile(rf"\n|[;,.]\s+(?=(?:{MARK})\s*[=:]\s)|;\s+(?=(?:{MARK})\s)")
DASHES = "-–—−"

# Eurostat writes the letters of SDMX's code list in lower case, several to a cell, and has some of its own.
SDMX_STATUS = {
    **{"A": NORMAL, "B": Flag.BREAK, "D": Flag.OTHER_DEFINITION, "E": Flag.ESTIMATED, "F": Flag.FORECAST},
    **{"P": Flag.PROVISIONAL, "U": Flag.UNRELIABLE, "Q": Flag.CONFIDENTIAL},
    **dict.fromkeys("HLMO", Flag.UNAVAILABLE),
}
SDMX_STATUS |= {letter.lower(): SDMX_STATUS[letter] for letter in "BDEFMPU"}
SDMX_STATUS |= {"c": Flag.CONFIDENTIAL, "C": Flag.CONFIDENTIAL, "r": Flag.REVISED, "z": Flag.UNAVAILABLE}
SDMX_STATUS |= dict.fromkeys("ins", "")
SDMX_CONFIDENTIALITY = {"F": NORMAL, **dict.fromkeys("ACDGMNOST", Flag.CONFIDENTIAL)}


def meaning_of(words: str) -> str:
    """The flag that some words describe, `zero` or `normal`, or "" if they leave a doubt."""
    words = " ".join(words.casefold().split())
    # As in "break in time series, provisional".
    listed = (
        [meaning_of(part) for part in re.split("[,|]", words) if part] if re.search("[,|]", words) else []
    )
    if listed and set(listed) <= {*Flag}:
        return BETWEEN.join(listed)
    found = [flag.value for flag, phrase in PHRASES.items() if re.search(phrase, words)]
    if MEANS_ZERO.match(words):
        return "" if found else ZERO
    if MEANS_NORMAL.fullmatch(words):
        return NORMAL
    if len(found) > 1 and {Flag.CONFIDENTIAL, Flag.UNAVAILABLE} & set(found):
        return Flag.UNAVAILABLE.value
    denied = re.match(r"(not?|non|nicht|niet|não|sans)\b", words) and found != [Flag.UNRELIABLE]
    return found[0] if len(found) == 1 and (not denied or found == [Flag.UNAVAILABLE]) else ""


@dataclass(frozen=True)
class Legend:
    """For each mark that is explained, a flag, `zero`, `normal`, or "" if it means something else."""

    meanings: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def read(cls, rows: Iterable[Sequence[str]]) -> Self:
        """From the filled cells of the rows around a table. A mark that is explained in two ways is not."""
        found: dict[str, set[str]] = {}
        for cells in rows:
            for mark, meaning in _entries(cells):
                for spelling in DASHES if mark in DASHES else [mark]:
                    found.setdefault(spelling, set()).add(meaning)
        return cls({mark: min(meanings) if len(meanings) == 1 else "" for mark, meanings in found.items()})

    def over(self, others: Mapping[str, str]) -> "Legend":
        return Legend({**others, **self.meanings})

    def marks_for(self, meaning: str) -> list[str]:
        return [mark for mark, meant in self.meanings.items() if meant == meaning]

    def flags(self, written: str) -> list[str]:
        """The flags that a cell's marks stand for. A mark of unknown meaning stands for itself."""
        marks = [written] if self.meanings.get(written) else filter(None, written.split(BETWEEN))
        flags = [flag for mark in marks for flag in self._flags(mark.strip())]
        return [flag for flag in dict.fromkeys(flags) if flag not in (ZERO, NORMAL)]

    def _flags(self, mark: str) -> list[str]:
        for spelling in (mark, mark.strip("()[]")):
            if spelling in self.meanings:
                return (str(self.meanings[spelling]) or mark).split(BETWEEN)
        if re.fullmatch("[a-z]{2,4}", mark) and all(letter in self.meanings for letter in mark):
            return [str(self.meanings.get(letter) or letter) for letter in mark]
        return (meaning_of(mark) or mark).split(BETWEEN)


def _entries(cells: Sequence[str]) -> Iterator[tuple[str, str]]:
    if len(cells) == 2 and re.fullmatch(MARK, cells[0]) and re.search(r"[^\W\d]{2}", cells[1]):
        yield cells[0], meaning_of(cells[1].lstrip("=: "))
        return
    for cell in cells:
        for part in NEXT_ENTRY.split(HEADING.sub("", cell)):
            if entry := ENTRY.fullmatch(part.strip()):
                mark, between, meaning = entry[1], entry[2].strip(), meaning_of(entry[3])
                # "A break occurred" is a sentence, and "- provisional figures" may be an item of a list.
                prose = mark in ("A", "a", "I") or (len(mark) == 2 and mark.isalpha())
                item = mark in DASHES and meaning not in (ZERO, Flag.UNAVAILABLE, Flag.CONFIDENTIAL)
                if between == "=" or (meaning and (between or not (prose or item))):
                    yield mark, meaning
