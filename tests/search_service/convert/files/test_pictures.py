import random
import struct
import zlib
from io import BytesIO

import pytest
from PIL import ExifTags, Image

from search_service.convert.files.pictures import MAX_BYTES, MAX_SIDE
from search_service.errors import TooLarge, Unreadable
from tests.support.files import converted, png, saved


def shown(image, format, **options):
    file = converted(saved(image, format, **options), f"a.{format}")
    result = Image.open(BytesIO(file.image.data))
    assert (Image.MIME[result.format], result.mode) == (file.image.media_type, "RGB")
    assert result.size == (file.image.width, file.image.height)
    return result, file


@pytest.mark.parametrize(
    ("format", "mode"),
    [
        ("png", "P"),
        ("gif", "L"),
        ("bmp", "1"),
        ("tiff", "CMYK"),
        ("webp", "RGB"),
        ("avif", "RGB"),
        ("jpeg", "CMYK"),
    ],
)
def test_any_format_becomes_png_or_jpeg(format, mode):
    result, file = shown(Image.new("RGB", (40, 30), "white").convert(mode), format)
    assert result.format == ("JPEG" if format == "jpeg" else "PNG")
    assert (result.size, file.warnings) == ((40, 30), [])
    assert min(result.getpixel((5, 5))) > 250


def test_a_wide_picture_is_scaled_and_says_so():
    result, file = shown(Image.new("RGB", (2 * MAX_SIDE, 100)), "png")
    assert result.size == (MAX_SIDE, 50)
    assert "scaled to 50%" in file.warnings[0]


def test_a_picture_that_does_not_compress_still_fits():
    noise = Image.frombytes("RGB", (1200, 1200), random.Random(1).randbytes(3 * 1200 * 1200))
    assert len(shown(noise, "bmp")[1].image.data) <= MAX_BYTES


@pytest.mark.parametrize("format", ["jpeg", "png", "tiff"])
def test_a_photo_is_turned_upright(format):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    result, _ = shown(Image.new("RGB", (40, 20)), format, exif=exif)
    assert (result.size, dict(result.getexif())) == ((20, 40), {})


@pytest.mark.parametrize("ink", ["black", "white"])
@pytest.mark.parametrize("format", ["png", "gif"])
def test_a_drawing_on_nothing_stands_out_from_its_background(ink, format):
    image = Image.new("RGBA", (9, 9), (0, 0, 0, 0))
    image.paste(ink, (0, 0, 3, 3))
    grey = shown(image, format)[0].convert("L")
    assert abs(grey.getpixel((1, 1)) - grey.getpixel((8, 8))) > 140


def test_sixteen_bits_of_grey_are_not_clipped_to_white():
    image = Image.new("I;16", (2, 1), 65535)
    image.putpixel((0, 0), 32768)
    assert shown(image, "png")[0].getpixel((0, 0)) == (127, 127, 127)


def test_further_frames_are_named():
    first, second = (Image.new("RGB", (4, 4), colour) for colour in ("red", "blue"))
    result, file = shown(first, "gif", save_all=True, append_images=[second])
    assert result.getpixel((0, 0)) == (255, 0, 0)
    assert "2 frames" in file.warnings[0]


@pytest.mark.parametrize("side", [12_000, 100_000])
def test_a_small_file_of_too_many_pixels_is_refused_unread(side):
    data = png()
    header = b"IHDR" + struct.pack(">II", side, side) + data[24:29]
    with pytest.raises(TooLarge, match="pixels"):
        converted(data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:], "a.png")


def test_a_format_that_pillow_hands_to_another_program_is_not_opened():
    with pytest.raises(Unreadable, match="not the kind of file"):
        converted(saved(Image.new("RGB", (4, 4)), "eps"), "a.png")
