"""What `inspect` says of a photo."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from PIL import Image

from fissura.errors import FissuraError
from fissura.media.extracting import Media
from fissura.models import shipped
from fissura.models.bundle import Bundle
from fissura.models.shipped.checked import SURVEYED
from fissura.photos import images
from fissura.photos.heat import heat_map
from fissura.store.delta import Snapshot
from fissura.store.home import Home
from fissura.store.tables import MARKERS, Row
from fissura.widths import scales, sizes
from fissura.widths.surveys import Survey

_DISAGREEING = 0.1
_LONGEST_STEM = 55  # With up to four bytes a letter, a name stays within 255.


@dataclass(frozen=True)
class Options:
    """`masks`, `pictures` and `heat_maps` are folders to write to."""

    mm_per_px: float | None = None
    marker_mm: float | None = None
    limit_mm: float = sizes.USUAL_LIMIT_MM
    masks: Path | None = None
    pictures: Path | None = None
    heat_maps: Path | None = None

    def __post_init__(self) -> None:
        scales.check(self.mm_per_px, self.marker_mm)
        if not 0 < self.limit_mm < np.inf:
            raise FissuraError("The limit must be more than 0 mm.")


def answer(home: Home, media: Media, stem: str, bundle: Bundle, options: Options) -> Row:
    """The files that are asked for have names that begin with `stem`."""
    from fissura.widths import surveying  # OpenCV is slow to load, and taps need none.

    picture = images.decode(media.data).picture
    outputs = bundle.network.run_picture(picture)
    tiles = bundle.tiles(outputs)
    survey, mask = surveying.survey(picture, tiles if bundle.name == shipped.PHOTO else None)
    row = {"dataset": media.dataset, "sha256": media.sha256, SURVEYED: survey.probability}
    (finding,) = bundle.findings(pa.Table.from_pylist([row]), outputs).to_pylist()
    name = f"{stem[:_LONGEST_STEM]}-{media.sha256[:8]}"  # Cameras reuse names.
    heat = options.heat_maps and _save(
        heat_map(picture, tiles), options.heat_maps / f"{name}-heat.jpg"
    )
    return {
        "size": list(picture.size),
        **{key: finding[key] for key in ("label", "probability", "unfamiliar")},
        **_measured(home, picture, survey, mask, name, options),
        "tiles": tiles.round(3).tolist(),
        "heat_map": heat,
    }


def _measured(
    home: Home,
    picture: Image.Image,
    survey: Survey,
    mask: NDArray[np.uint8],
    name: str,
    options: Options,
) -> Row:
    if survey.marker and not options.marker_mm:
        options = replace(options, marker_mm=_printed_mm(home, survey.marker.id))
    scale = scales.scale_of(survey.marker, options.mm_per_px, options.marker_mm)
    cracks = sizes.sizes(survey, scale)
    mm_per_px = sizes.mm_per_px(survey, scale, cracks) if scale else None
    shortfalls = sizes.shortfalls(survey, mm_per_px, options.limit_mm)
    purpose = f"for a limit of {options.limit_mm:g} mm" if scale else "to show fine cracks"
    warnings = [f"The photo is too {cause} {purpose}." for cause in shortfalls]
    warnings += _disagreement(survey, options)
    mask_path = picture_path = None
    if options.masks:
        mask_path = _save(Image.fromarray(mask), options.masks / f"{name}-mask.png")
    if options.pictures:
        from fissura.widths.pictures import annotated

        drawn = annotated(picture, mask, cracks, survey.marker, mm_per_px, warnings)
        picture_path = _save(drawn, options.pictures / f"{name}-widths.jpg")
    widest = asdict(cracks[0]) if cracks else {}
    return {
        "crack_width_px": widest.get("width_px"),
        "crack_width_mm": widest.get("width_mm"),
        "uncertainty_px": widest.get("uncertainty_px"),
        "uncertainty_mm": widest.get("uncertainty_mm"),
        "cracks": [asdict(crack) for crack in cracks],
        "mm_per_px": mm_per_px,
        "marker": survey.marker and survey.marker.id,
        "too": shortfalls,
        "warnings": warnings,
        "mask": mask_path,
        "picture": picture_path,
    }


def _save(picture: Image.Image, path: Path) -> str:
    path.parent.mkdir(parents=True, exist_ok=True)
    picture.save(path, quality=90, compress_level=1)
    return str(path)


def _printed_mm(home: Home, marker: int) -> float | None:
    tied = Snapshot(home, MARKERS).read(["size_mm"], pc.field("marker") == marker)
    sizes_mm = {row["size_mm"] or scales.MARKER_MM for row in tied.to_pylist()}
    if len(sizes_mm) > 1:
        raise FissuraError(f"marker {marker} was printed at several sizes: give --marker-mm")
    return next(iter(sizes_mm), None)


def _disagreement(survey: Survey, options: Options) -> list[str]:
    by_marker = scales.scale_of(survey.marker, marker_mm=options.marker_mm)
    if not (by_marker and options.mm_per_px):
        return []
    shown = sizes.mm_per_px(survey, by_marker, [])
    differs = abs(shown / options.mm_per_px - 1) > _DISAGREEING
    return [f"The marker shows {shown:.3g} mm a pixel. The scale that was given is used."] * differs
