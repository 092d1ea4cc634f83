"""The tables of a home."""

from fissura.store.tables.alerts import ALERTS as ALERTS
from fissura.store.tables.cracks import ASSESSMENTS as ASSESSMENTS
from fissura.store.tables.cracks import CHECKPOINTS as CHECKPOINTS
from fissura.store.tables.cracks import CRACKS as CRACKS
from fissura.store.tables.cracks import EVENTS as EVENTS
from fissura.store.tables.cracks import READINGS as READINGS
from fissura.store.tables.cracks import SENSORS as SENSORS
from fissura.store.tables.cracks import STRUCTURES as STRUCTURES
from fissura.store.tables.imports import IMPORTS as IMPORTS
from fissura.store.tables.imports import REJECTS as REJECTS
from fissura.store.tables.imports import WITHDRAWALS as WITHDRAWALS
from fissura.store.tables.media import FEATURES as FEATURES
from fissura.store.tables.media import FILE_KEY as FILE_KEY
from fissura.store.tables.media import FILES as FILES
from fissura.store.tables.media import FINDINGS as FINDINGS
from fissura.store.tables.media import MODEL_NAMES as MODEL_NAMES
from fissura.store.tables.media import PHOTOS as PHOTOS
from fissura.store.tables.media import PROMOTIONS as PROMOTIONS
from fissura.store.tables.media import REVIEWS as REVIEWS
from fissura.store.tables.media import STAMPS as STAMPS
from fissura.store.tables.media import TAPS as TAPS
from fissura.store.tables.schema import COUNT as COUNT
from fissura.store.tables.schema import FLAG as FLAG
from fissura.store.tables.schema import NUMBER as NUMBER
from fissura.store.tables.schema import STAMP as STAMP
from fissura.store.tables.schema import TEXT as TEXT
from fissura.store.tables.schema import TIME as TIME
from fissura.store.tables.schema import Row as Row
from fissura.store.tables.schema import Table as Table
from fissura.store.tables.streams import CONSUMERS as CONSUMERS
from fissura.store.tables.streams import MAPPINGS as MAPPINGS
from fissura.store.tables.widths import MARKERS as MARKERS
from fissura.store.tables.widths import SURVEYS as SURVEYS
from fissura.store.tables.widths import WIDTHS as WIDTHS

# Those that users see.
TABLES = {
    table.name: table
    for table in (
        STRUCTURES,
        CRACKS,
        SENSORS,
        READINGS,
        EVENTS,
        FILES,
        TAPS,
        PHOTOS,
        FINDINGS,
        REVIEWS,
        PROMOTIONS,
        SURVEYS,
        MARKERS,
        WIDTHS,
        ASSESSMENTS,
        ALERTS,
        IMPORTS,
        WITHDRAWALS,
        MAPPINGS,
        REJECTS,
    )
}
