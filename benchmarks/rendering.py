"""Simulated photos of a wall with a crack of known width, a marker, and things that are not cracks.

It shares no code with the scenes that the outline model learnt from. Lengths are in mm, from the
middle of the wall.
"""

import io
from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image
from scipy.spatial import KDTree

from fissura.widths.markers import DICTIONARY

DISTRACTIONS = ("joint", "formwork", "shadow", "pole shadow", "black pen", "coloured pen")
_TEXEL_MM = 0.1


@dataclass(frozen=True)
class Wall:
    """`seed` sets its pattern and the crack's course. `tile` is real concrete to cover it with."""

    width_mm: float = 0
    seed: int = 0
    darkness: float = 0.82
    direction_deg: float = 90
    length_mm: float = 1000
    marker: int | None = 7
    marker_at: tuple[float, float] = (-50, 0)
    marker_mm: float = 50
    distraction: str | None = None
    tile: np.ndarray | None = None

    def course(self) -> np.ndarray:
        """Kinks every few mm, and smaller ones between them."""
        rng = np.random.default_rng([self.seed, 1])
        along = np.arange(-500, 500, 0.02)
        aside = np.zeros_like(along)
        for pitch_mm, slope in ((20, 0.15), (5, 0.2), (1.5, 0.15)):
            knots = np.cumsum(rng.uniform(0.5, 1.5, round(1300 / pitch_mm))) * pitch_mm - 550
            aside += np.interp(along, knots, rng.normal(0, slope * pitch_mm, len(knots)))
        points = (along + 1j * aside)[np.abs(along) < self.length_mm / 2]
        points = points * np.exp(-1j * np.radians(self.direction_deg)) + 15
        return np.column_stack([points.real, points.imag])


@dataclass(frozen=True)
class Camera:
    """`mm_per_px` holds in the middle. It is tilted about an axis at `axis_deg`."""

    size: tuple[int, int] = (2000, 1200)
    mm_per_px: float = 0.1
    tilt_deg: float = 0
    axis_deg: float = 90
    roll_deg: float = 0
    aim: tuple[float, float] = (0, 0)
    blur_px: float = 0.8
    exposure: float = 1
    quality: int = 88

    def onto_wall(self) -> np.ndarray:
        focal_px = 3000
        axis = np.radians(self.axis_deg)
        turn = cv2.Rodrigues(np.radians(self.tilt_deg) * np.array([np.cos(axis), np.sin(axis), 0]))
        turn = cv2.Rodrigues(np.array([0, 0, np.radians(self.roll_deg)]))[0] @ turn[0]
        place = [0, 0, focal_px * self.mm_per_px] - turn[:, :2] @ self.aim
        lens = [[focal_px, 0, self.size[0] / 2], [0, focal_px, self.size[1] / 2], [0, 0, 1]]
        return np.linalg.inv(lens @ np.column_stack([turn[:, :2], place]))


def photo(wall: Wall, camera: Camera = Camera(), exif: bytes = b"") -> bytes:
    onto_wall = camera.onto_wall()
    pixels = _seen(_pattern(wall), _TEXEL_MM, (0, 0), camera, cv2.BORDER_REFLECT)
    if wall.distraction:
        cover, ink = _distraction(wall)
        cover = _seen(cover, _TEXEL_MM, (0, 0), camera)[..., None]
        pixels = pixels * (1 - cover) + cover * ink
    if wall.width_mm:
        pixels *= 1 - wall.darkness * _crack(wall, onto_wall, camera)[..., None]
    if wall.marker is not None:
        square = cv2.aruco.generateImageMarker(DICTIONARY, wall.marker, 900)
        card = np.pad(square, 180, constant_values=255).astype(np.float32) * 0.82 + 20
        printed, cover = (
            _seen(plane, wall.marker_mm / 900, wall.marker_at, camera)[..., None]
            for plane in (card, np.ones_like(card))
        )
        pixels = pixels * (1 - cover) + printed
    pixels = cv2.GaussianBlur(pixels, (0, 0), camera.blur_px) * camera.exposure
    pixels += np.random.default_rng(0).standard_normal((*pixels.shape[:2], 1), np.float32) * 2
    file = io.BytesIO()
    picture = Image.fromarray(np.rint(pixels).clip(0, 255).astype(np.uint8))
    picture.save(file, "JPEG", quality=camera.quality, exif=exif)
    return file.getvalue()


def _seen(plane, texel_mm, centre, camera, border=cv2.BORDER_CONSTANT):
    """A flat picture that is centred on a place of the wall, as the camera sees it."""
    if (shrinking := camera.mm_per_px / texel_mm) > 1:
        plane = cv2.GaussianBlur(plane, (0, 0), shrinking * 0.29)
    x, y = (np.array(plane.shape[1::-1]) - 1) / 2 - np.divide(centre, texel_mm)
    onto = [[1 / texel_mm, 0, x], [0, 1 / texel_mm, y], [0, 0, 1]] @ camera.onto_wall()
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpPerspective(plane, onto, camera.size, flags=flags, borderMode=border)


def _pattern(wall: Wall) -> np.ndarray:
    rng, size = np.random.default_rng([wall.seed, 2]), (2400, 1600)
    shade = np.ones(size[::-1], np.float32)
    for cell_px, amount in (
        (200, 0.04),
        (30, 0.025),
        *[(7, 0.03), (2, 0.025)] * (wall.tile is None),
    ):
        cells = rng.standard_normal((size[1] // cell_px, size[0] // cell_px), np.float32)
        shade += amount * cv2.resize(cells, size, interpolation=cv2.INTER_CUBIC)
    for x, y in rng.uniform(0, size, (150, 2)).astype(int).tolist():
        cv2.circle(shade, (x, y), int(rng.integers(1, 6)), rng.uniform(0.4, 0.8), -1)
    if wall.tile is None:
        return shade[..., None] * np.float32(rng.uniform(130, 180) * np.array([1, 0.98, 0.94]))
    more = [(0, length - have) for length, have in zip(size[::-1], wall.tile.shape, strict=False)]
    return shade[..., None] * np.pad(wall.tile, [*more, (0, 0)], "symmetric")


def _crack(wall: Wall, onto_wall: np.ndarray, camera: Camera) -> np.ndarray:
    """Each pixel's share of the crack, from 16 points in it."""
    course = wall.course()
    seen = cv2.perspectiveTransform(course[None, ::10], np.linalg.inv(onto_wall))[0]
    band = np.zeros(camera.size[::-1], np.uint8)
    seen = seen[(np.abs(seen) < 2 * max(camera.size)).all(axis=1)].astype(np.int32)
    cv2.polylines(band, [seen], False, 1, round(1.8 * wall.width_mm / camera.mm_per_px) + 7)
    near = np.argwhere(band)[:, ::-1].astype(float)
    tree = KDTree(course[:: max(round(wall.width_mm * 4), 1)])

    def apart_mm(points):
        return tree.query(cv2.perspectiveTransform(points.reshape(1, -1, 2), onto_wall)[0])[0]

    beyond_mm = apart_mm(near) - wall.width_mm / 2
    shares = (beyond_mm < 0).astype(np.float32)
    edge = np.abs(beyond_mm) < 1.5 * camera.mm_per_px
    points = np.column_stack([np.arange(16), np.arange(16) * 5 % 16]) / 16 - 15 / 32
    shares[edge] = (apart_mm(near[edge, None] + points) < wall.width_mm / 2).reshape(-1, 16).mean(1)
    cover = np.zeros(band.shape, np.float32)
    cover[band > 0] = shares
    return cover


def _distraction(wall: Wall) -> tuple[np.ndarray, np.ndarray]:
    """How much of each texel it covers, and its colour."""
    rng = np.random.default_rng([wall.seed, 3])
    cover, ink = np.zeros((2400, 2400), np.uint8), np.zeros(3, np.float32)
    strength, soft_px = rng.uniform(0.6, 0.9), 0.7
    match wall.distraction:
        case "joint":
            cover[:, 1500 : 1500 + rng.integers(3, 80)] = 255
        case "formwork":
            for top in range(int(rng.integers(200)), 2400, int(rng.integers(300, 900))):
                cover[top : top + rng.integers(2, 8)] = 255
            strength = rng.uniform(0.2, 0.6)
        case "shadow":
            edge = 1300 + np.cumsum(rng.normal(0, 25, 41))
            corners = [*zip(edge, range(0, 2401, 60), strict=True), (2400, 2400), (2400, 0)]
            cv2.fillPoly(cover, [np.array(corners, np.int32)], 255)
            strength, soft_px = rng.uniform(0.3, 0.65), rng.uniform(1, 12)
        case "pole shadow":
            cover[:, 1400 : 1400 + rng.integers(20, 200)] = 255
            strength, soft_px = rng.uniform(0.3, 0.65), rng.uniform(2, 10)
        case "black pen" | "coloured pen":
            nib = int(rng.integers(4, 25))
            text = f"C{rng.integers(100)} 0.{rng.integers(1, 9)}"
            cv2.putText(cover, text, (1150, 950), cv2.FONT_HERSHEY_SIMPLEX, 5, 255, 1)
            cv2.ellipse(cover, (1450, 1400), (260, 170), 20, 0, 340, 255, nib)
            cv2.arrowedLine(cover, (1100, 1750), (1700, 1650), 255, nib)
            ink = np.float32([25, 25, 30])
            if wall.distraction == "coloured pen":
                ink = np.float32([[200, 30, 30], [30, 50, 170], [20, 120, 60]][rng.integers(3)])
                down = np.arange(2400)
                wave = np.column_stack(
                    [1900 + 30 * np.sin(down / 70) + 50 * np.sin(down / 190), down]
                )
                cv2.polylines(cover, [wave.astype(np.int32)], False, 255, nib)
    turn = cv2.getRotationMatrix2D((1200, 1200), rng.normal(0, 15), 1)
    cover = cv2.warpAffine(cover, turn, cover.shape, borderMode=cv2.BORDER_REPLICATE)
    return cv2.GaussianBlur(cover * np.float32(strength / 255), (0, 0), soft_px), ink
