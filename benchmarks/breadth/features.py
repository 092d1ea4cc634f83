"""Each command and its function, in an order in which each finds what it needs."""

from typing import NamedTuple


class Feature(NamedTuple):
    """`KAFKA` stands for the broker's address, and `FOLDER/*` for the files in it."""

    command: str
    function: str
    arguments: str = ""
    status: int = 0
    about: str = ""

    def __str__(self) -> str:
        return f"`{self.command.replace(' --kafka KAFKA', '')}`{self.about}"

    @property
    def is_job(self) -> bool:
        return self.function.startswith("fissura_jobs")


def _export(table: str, suffix: str) -> Feature:
    return Feature(f"export {table} out.{suffix}", "fissura.export", f"{table!r}, 'out.{suffix}'")


def _streamed(path: str) -> tuple[Feature, Feature]:
    return (
        Feature(
            f"stream replay {path} --structure K --kafka KAFKA",
            "fissura_streaming.replay",
            f"{path!r}, structure='K', kafka='KAFKA'",
        ),
        Feature(
            "stream run --until-idle --kafka KAFKA",
            "fissura_streaming.run",
            "until_idle=True, kafka='KAFKA'",
            about=f" of {path}",
        ),
    )


STORED = (
    *(
        Feature(f"import {what} {what}.csv", f"fissura.import_{what}", f"'{what}.csv'")
        for what in ("structures", "cracks", "events")
    ),
    Feature(
        "import readings logger.csv --structure L",
        "fissura.import_readings",
        "'logger.csv', structure='L'",
    ),
    Feature("trend year.csv", "fissura.trend", "'year.csv'"),
    Feature("trend year.csv --plot out.png", "fissura.trend", "'year.csv', plot='out.png'"),
    *(
        Feature(f"inspect {folder}/*", "fissura.inspect", f"sorted(glob('{folder}/*'))")
        for folder in ("new-taps", "new-tiles", "photos")
    ),
    *(
        Feature(f"ingest {folder}", "fissura_jobs.ingest", repr(folder))
        for folder in ("taps", "tiles", "photos")
    ),
    Feature("score", "fissura_jobs.score"),
    Feature(
        "train tap --dataset taps --epochs 2",
        "fissura_jobs.train",
        "'tap', dataset='taps', epochs=2",
    ),
    Feature(
        "train photo --dataset tiles --epochs 2",
        "fissura_jobs.train",
        "'photo', dataset='tiles', epochs=2",
    ),
    Feature(
        "tune tap --dataset taps --sweep sweep.toml",
        "fissura_jobs.tune",
        "'tap', dataset='taps', sweep='sweep.toml'",
    ),
    Feature("evaluate tap/2 --dataset taps", "fissura_jobs.evaluate", "'tap/2', dataset='taps'"),
    Feature(
        "evaluate photo/shipped --dataset tiles",
        "fissura_jobs.evaluate",
        "'photo/shipped', dataset='tiles'",
    ),
    Feature("models list", "fissura.list_models"),
    Feature("models promote tap/2 --force", "fissura.promote", "'tap/2', force=True"),
    Feature("status", "fissura.status"),
    Feature("alerts list", "fissura.list_alerts"),
    Feature("alerts acknowledge S-00050", "fissura.acknowledge", "'S-00050'"),
    Feature("alerts history", "fissura.alert_history"),
    Feature("set structure S-00060 --name Mill", "fissura.set_structure", "'S-00060', name='Mill'"),
    Feature(
        "set crack S-00060 pier --limit-mm 0.2",
        "fissura.set_crack",
        "'S-00060', 'pier', limit_mm=0.2",
    ),
    Feature(
        "event repair --structure SIM-2 --crack girder-3 --time 2020-01-01",
        "fissura.add_event",
        "'repair', structure='SIM-2', crack='girder-3', time='2020-01-01'",
    ),
    Feature("marker out.pdf", "fissura.print_markers", "'out.pdf'"),
    Feature("photos unplaced", "fissura.unplaced_photos"),
    Feature("photos place 1.jpg --structure K", "fissura.place_photo", "'1.jpg', structure='K'"),
    _export("readings", "parquet"),
    _export("readings", "csv"),
    _export("taps", "parquet"),
    _export("findings", "xlsx"),
    _export("assessments", "csv"),
    _export("series", "csv"),
    _export("structures", "geojson"),
    Feature("report SIM-2", "fissura_dashboard.report", "'SIM-2'"),
    Feature("imports", "fissura.list_imports"),
    Feature("withdraw logger.csv", "fissura.withdraw", "'logger.csv'"),
    Feature("backup copy", "fissura.backup", "'copy'"),
    Feature("restore copy --home restored", "fissura.restore", "'copy', home='restored'"),
)

STREAMED = (
    *_streamed("week.csv"),
    Feature(
        "stream run --until-idle --kafka KAFKA --topic fissura.readings --mapping wrong.toml "
        "--home other",
        "fissura_streaming.run",
        "until_idle=True, kafka='KAFKA', topics='fissura.readings', mapping='wrong.toml', "
        "home='other'",
        status=1,
    ),
    Feature(
        "stream retry --topic fissura.readings --mapping right.toml --home other",
        "fissura_streaming.retry",
        "topics='fissura.readings', mapping='right.toml', home='other'",
    ),
    *(one for folder in ("taps", "new-tiles", "photos") for one in _streamed(folder)),
    Feature("stream simulate --kafka KAFKA", "fissura_streaming.simulate", "kafka='KAFKA'"),
    Feature("stream forget", "fissura.forget_consumers"),
)
