import io
import struct
import zlib
from datetime import UTC, datetime

import numpy as np
import pytest
from benchmarks.timing import FISSURA, timed
from PIL import ExifTags, Image

import fissura
from fissura.errors import FissuraError
from fissura.photos import images
from fissura.photos.features import PhotoSettings, cut_tiles, grid, spectra
from fissura.photos.whole import whole_photo
from support import samples

SETTINGS = PhotoSettings()


def saved(picture, kind="PNG", **options):
    file = io.BytesIO()
    picture.save(file, kind, **options)
    return file.getvalue()


def test_the_spectrum_is_the_pooled_full_transform():
    picture = images.decode(samples.photo()).picture
    grey = np.asarray(picture.convert("L"), float)
    power = np.abs(np.fft.fftshift(np.fft.fft2(grey - grey.mean()))) ** 2 / 256**2
    pooled = power[6:251, 6:251].reshape(35, 7, 35, 7).mean(axis=(1, 3))
    (spectrum,) = spectra(picture, SETTINGS)
    assert spectrum.dtype == np.uint8
    np.testing.assert_allclose(spectrum, 30 * np.log10(1 + 100 * pooled), atol=0.51)


def test_a_turned_tile_has_a_turned_spectrum():
    picture = images.decode(samples.photo()).picture
    turned = Image.fromarray(np.rot90(np.asarray(picture))[::-1])
    expected = np.rot90(spectra(picture, SETTINGS)[0])[::-1].astype(int)
    np.testing.assert_allclose(spectra(turned, SETTINGS)[0], expected, atol=1)


@pytest.mark.parametrize("size", [(40, 700), (256, 256), (257, 512), (1000, 600)])
def test_tiles_cover_every_pixel(size):
    numbered = np.arange(size[0] * size[1], dtype=np.int32).reshape(size[::-1])
    tiles = np.stack(cut_tiles(Image.fromarray(numbered), SETTINGS))
    assert tiles.shape == (np.prod(grid(*size, SETTINGS)), 256, 256)
    assert len(np.unique(tiles)) == numbered.size


def test_a_picture_smaller_than_a_tile_is_enlarged_to_fill_it():
    slope = np.tile(np.arange(227, dtype=np.uint8), (227, 1))
    (tile,) = cut_tiles(Image.fromarray(slope), SETTINGS)
    np.testing.assert_allclose(tile[0], np.linspace(0, 226, 256), atol=1)


def test_one_alarming_tile_does_not_condemn_a_wall_but_a_row_of_them_does():
    tiles = np.full((10, 20), 0.08)
    tiles[3, 3] = tiles[8, 15] = 1
    assert whole_photo(tiles, 0.25) < 0.5
    tiles[4, 4] = tiles[5, 4] = 0.95
    assert whole_photo(tiles, 0.25) > 0.8


def test_a_large_wall_is_no_likelier_to_be_called_cracked():
    rng = np.random.default_rng(0)
    walls = rng.choice([0.05, 0.7], (50, 12, 16), p=[0.96, 0.04])
    assert max(whole_photo(wall, 0.25) for wall in walls) < 0.5


@pytest.mark.parametrize("shape", [(1, 1), (1, 2), (3, 1), (6, 6)])
def test_a_photo_is_no_likelier_to_be_cracked_than_its_worst_tile(shape):
    assert whole_photo(np.full(shape, 0.4), 0.25) == pytest.approx(0.4)


def test_sixteen_bits_are_scaled_not_clipped():
    picture = images.decode(saved(Image.fromarray(np.full((64, 64), 0x8000, np.uint16)))).picture
    assert picture.getpixel((0, 0)) == (128, 128, 128)


def test_the_exif_time_uses_its_offset():
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif).update(
        {
            ExifTags.Base.DateTimeOriginal: "2025:06:01 12:00:00",
            ExifTags.Base.OffsetTimeOriginal: "+02:00",
        }
    )
    photo = images.decode(saved(Image.new("RGB", (64, 64)), "JPEG", exif=exif))
    assert photo.made_at == datetime(2025, 6, 1, 10, tzinfo=UTC)


def test_a_cut_off_photo_is_refused():
    with pytest.raises(FissuraError, match="truncated"):
        images.decode(samples.photo()[:3000])


def test_real_photos_come_out_upright(real_data):
    folder = real_data / "formats/images"
    first, *turned = (
        np.asarray(images.decode(path.read_bytes()).picture, float)
        for path in sorted(folder.glob("exif-orientation/*.jpg"))
    )
    assert [np.abs(other - first).mean() < 5 for other in turned] == [True, True]
    assert images.decode((folder / "pillow-heif/arrow.heic").read_bytes()).picture.size == (
        3024,
        4032,
    )


def grey_wall():
    return images.decode(samples.photo()).picture.convert("L")


def deep(picture, scale, kind):
    return Image.fromarray((np.asarray(picture, float) * scale).astype(kind))


def with_alpha(picture, mode):
    picture = picture.convert(mode)
    picture.putalpha(Image.linear_gradient("L").point(lambda level: max(level, 1)))
    return picture


@pytest.mark.parametrize(
    ("kind", "change"),
    [
        ("PNG", lambda p: p),
        ("PNG", lambda p: p.convert("P")),
        ("PNG", lambda p: with_alpha(p, "LA")),
        ("PNG", lambda p: deep(p, 257, np.uint16)),
        ("PNG", lambda p: deep(p, 1, np.uint16)),
        ("TIFF", lambda p: deep(p, 16, ">u2")),
        ("TIFF", lambda p: deep(p, 257, np.int32)),
        ("TIFF", lambda p: deep(p, 1 / 255, np.float32)),
        ("TIFF", lambda p: p.convert("CMYK")),
        ("WEBP", lambda p: with_alpha(p, "RGBA")),
        ("BMP", lambda p: p),
    ],
)
def test_a_photo_has_the_same_pixels_however_it_is_stored(kind, change):
    decoded = images.decode(saved(change(grey_wall()), kind, lossless=True)).picture
    assert decoded.tobytes() == grey_wall().convert("RGB").tobytes()


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP"])
def test_a_turned_photo_comes_out_upright_even_beside_a_damaged_tag(kind):
    upright, exif = grey_wall().crop((0, 0, 256, 200)), Image.Exif()
    exif.update({ExifTags.Base.Orientation: 6, ExifTags.Base.Make: "cam"})
    # The maker's text, under the number of a tag that should hold a fraction.
    tags = exif.tobytes().replace(b"\x01\x0f\x00\x02", b"\x01\x1a\x00\x02")
    assert tags != exif.tobytes()
    stored = saved(
        upright.rotate(90, expand=True), kind, exif=exif if kind == "TIFF" else tags, quality=100
    )
    decoded = np.asarray(images.decode(stored).picture.convert("L"), float)
    assert np.abs(decoded - np.asarray(upright)).mean() < 1


def test_what_is_cut_out_of_a_sound_wall_is_no_crack(home, tmp_path):
    wall = np.array(images.decode(samples.photo(cracked=False)).picture.convert("RGBA"))
    rows = np.arange(256)
    for across in range(4):
        wall[rows, (120 + across + 20 * np.sin(rows / 30)).astype(int)] = 0
    files = {
        "cut.png": saved(Image.fromarray(wall)),
        "black.png": saved(Image.fromarray(wall[..., :3])),
    }
    samples.write(tmp_path, files)
    answers = fissura.inspect([tmp_path / name for name in files], home=home)
    assert [answer["label"] for answer in answers] == ["sound", "cracked"]


def test_every_sample_of_a_format_shows_its_picture(real_data):
    files = [f for f in real_data.glob("formats/images/*/*") if f.suffix in images.SUFFIXES]
    assert len(files) >= 9
    for file in files:
        darkest, lightest = images.decode(file.read_bytes()).picture.convert("L").getextrema()
        assert lightest - darkest > 50, file


def stating(width_px, height_px):
    """A PNG that says it has this size."""
    data = bytearray(saved(Image.new("1", (64, 64))))
    data[16:24] = struct.pack(">II", width_px, height_px)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    return bytes(data)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("size", [(16_000, 16_000), (100_000, 100_000), (32_001, 64)])
def test_a_photo_over_the_limit_is_refused_from_its_header(size):
    with pytest.raises(FissuraError, match="over the limit of 250 megapixels"):
        images.decode(stating(*size))


def test_a_photo_of_200_megapixels_is_inspected_in_under_3_gb(tmp_path):
    Image.new("L", (16_320, 12_240), 150).save(tmp_path / "wall.jpg")
    command = [FISSURA, "inspect", tmp_path / "wall.jpg", "--home", tmp_path]
    assert timed(["env", "PYTHONWARNINGS=error:Image size", *command]).peak_mb < 3000
