import io
from datetime import UTC, datetime

import numpy as np
import pytest
from PIL import ExifTags, Image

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
