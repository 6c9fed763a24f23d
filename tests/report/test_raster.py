import io

import numpy as np
import pytest
import typst
from PIL import Image, ImageColor

from vicinal.report.maps.raster import as_pdf, png


@pytest.mark.parametrize("count", [2, 16, 17])
def test_other_programs_read_the_same_pixels_from_the_png_and_its_pdf(count, tmp_path):
    rng = np.random.default_rng(count)
    inks = [f"#{code:06x}" for code in rng.integers(2**24, size=count)]
    pixels = rng.integers(count, size=(7, 10), dtype=np.uint8)
    expected = np.array([ImageColor.getrgb(ink) for ink in inks])[pixels]

    picture = png(pixels, inks)
    Image.open(io.BytesIO(picture)).verify()
    np.testing.assert_array_equal(Image.open(io.BytesIO(picture)).convert("RGB"), expected)

    (tmp_path / "map.pdf").write_bytes(as_pdf(picture))
    page = b'#set page(width: auto, height: auto, margin: 0pt)\n#image("map.pdf", width: 90pt)'
    drawn = Image.open(io.BytesIO(typst.compile(page, root=tmp_path, format="png", ppi=72)))
    np.testing.assert_allclose(np.asarray(drawn)[4::9, 4::9, :3], expected, atol=1)
