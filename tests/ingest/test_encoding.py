import pytest

from vicinal.ingest.formats.encoding import BLOCK_BYTES, detect_encoding

POLISH = "Łódź, Kraków, Wrocław, Poznań, Gdańsk, Ruda Śląska, Nowy Sącz, Zamość"
CZECH = "Plzeň, České Budějovice, Děčín, Přerov, Třebíč, Kroměříž, Šumperk, Žďár nad Sázavou"
RUSSIAN = "Москва, Казань, Нижний Новгород, Пермь"
JAPANESE = "札幌市, 和歌山市, さいたま市, 千代田区, 横浜市, つくば市"
NAMES = [
    ("cp1252", "Liège"),
    ("cp1252", "Liège, Fléron, Braine-le-Château, Pont-à-Celles, Fontaine-l'Evêque"),
    ("cp1252", "LIÈGE, FLÉRON, CHÂTELET, ÉTALLE, LA LOUVIÈRE"),
    ("cp1252", "München, Köln, Gießen"),
    ("cp1252", "Súdwest-Fryslân, België"),
    ("cp1252", "A Coruña, Málaga, León"),
    ("cp1252", "Cantù, Paternò, Ciriè, Città di Castello, Forlì"),
    ("cp1250", POLISH),
    ("cp1250", CZECH),
    ("iso8859-2", POLISH),
    ("iso8859-2", CZECH),
    ("cp1251", RUSSIAN),
    ("koi8-r", RUSSIAN),
    ("cp932", JAPANESE),
    *(
        (encoding, names)
        for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
        for names in ("Liège", "Mons", JAPANESE)
    ),
]


@pytest.mark.parametrize("rows", [8, 20_000])
@pytest.mark.parametrize(("encoding", "names"), NAMES)
def test_place_names_come_back_as_written(encoding, names, rows):
    names = names.split(", ")
    lines = (f"{1000 + row};{names[row % len(names)]};{row * 37},5\r\n" for row in range(rows))
    content = ("code;name;x\r\n" + "".join(lines)).encode(encoding)
    assert content.decode(detect_encoding(content)).lstrip("\ufeff") == content.decode(encoding)


@pytest.mark.parametrize("shift", range(3))
def test_a_character_cut_by_the_end_of_the_sample(shift):
    content = ("x" * shift + "東京\n" * BLOCK_BYTES).encode()
    assert detect_encoding(content) == "utf-8"
