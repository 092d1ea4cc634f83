import json
import struct
import threading
import time
from datetime import UTC, datetime

import psutil
import pytest
from benchmarks.streams.server import PASSWORD, USER, make_topic

import fissura_streaming
import fissura_streaming.broker
from fissura import FissuraError
from fissura.readings import piles
from fissura_stack.processes import choose_port
from fissura_streaming import batches, replaying, retrying
from fissura_streaming.decoding import Formats
from fissura_streaming.mappings import read_mapping
from fissura_streaming.rejecting import Kept
from support import samples
from support.commands import Running, eventually, fissura
from support.kafka import drain, reading, send

NOON = datetime(2026, 5, 1, 12, tzinfo=UTC)
NOON_S = int(NOON.timestamp())
PLAIN = {"structure": "s", "sensor": "c", "time": "t", "opening": "v", "unit": "mm"}
GATEWAY = """
each = "data.channels"
structure = "site.id"
sensor = "name"
time = "ts"
opening = "value"
unit = "um"
temperature = "data.air_f"
temperature_unit = "F"
drivers = { water_level_m = "data.level" }
"""


def gateway(minute, **microns):
    channels = [{"name": name, "value": value} for name, value in microns.items()]
    data = {"air_f": 50, "level": 231.4, "channels": channels}
    return json.dumps(
        {"site": {"id": 12}, "ts": (NOON_S + 60 * minute) * 1000, "data": data}
    ).encode()


def decoded(folder, message, **changes):
    lines = (f"{name} = {json.dumps(value)}" for name, value in (PLAIN | changes).items())
    mapping = read_mapping(samples.write(folder, {"m.toml": "\r\n".join(lines)}) / "m.toml")
    row = {"topic": "t", "key": b"the key", "payload": json.dumps(message).encode()}
    rows, _, reasons = Formats({"t": mapping}).decode([Kept(row | {"headers": b"\x90"})])
    columns = ["structure", "sensor", "time", "opening_mm"]
    return [tuple(row.values()) for row in rows.select(columns).to_pylist()], reasons.get(0)


def test_their_topic_is_previewed_then_read_by_a_mapping_that_is_saved(kafka, home, tmp_path):
    make_topic(kafka, "plant.gauges", 1)
    zipped = {"compression_type": "gzip"}
    send(
        kafka, [gateway(0, a=420, b=-9999), gateway(1, a=430, b=5)], "plant.gauges", options=zipped
    )
    mapping = samples.write(tmp_path, {"m.toml": GATEWAY}) / "m.toml"
    run = ["stream", "run", "--kafka", kafka, "--topic", "plant.gauges", "--home", home.path]

    assert '"channels"' in fissura(*run, "--dry-run", exits=1)["notes"][0]
    preview = fissura(*run, "--mapping", mapping, "--dry-run", exits=1)
    assert preview["understood"][0] == {
        "message": "plant.gauges/0@0",
        "structure": "12",
        "sensor": "a",
        "time": "2026-05-01T12:00:00Z",
        "opening_mm": 0.42,
        "temperature_c": 10,
        "drivers": '{"water_level_m": 231.4}',
        "simulated": False,
    }
    assert "reading 2: the opening, -9999, is a logger's code" in preview["notes"][0]
    assert not home.path.exists()

    assert drain(kafka, home, topics="plant.gauges", mapping=mapping) == (2, 3, 0, 1)
    send(kafka, [gateway(2, a=440)], "plant.gauges")
    assert fissura(*run, "--until-idle")["stored"] == 1
    assert sorted(r["opening_mm"] for r in samples.rows(home, "readings")) == [
        0.005,
        0.42,
        0.43,
        0.44,
    ]


@pytest.mark.parametrize(
    ("when", "changes"),
    [
        *((NOON_S * 1000**power, {}) for power in range(4)),
        (f"{NOON_S}.0", {}),
        ("2026-05-01 14:00:00+0200", {}),
        ("2026-05-01T14:00", {"zone": "Europe/Paris"}),
        ("01.05.2026 08:00", {"zone": "America/New_York", "time_format": "%d.%m.%Y %H:%M"}),
    ],
)
def test_times_as_gateways_send_them(tmp_path, when, changes):
    message = {"s": "B", "c": "g", "t": when, "v": "0.01"}
    assert decoded(tmp_path, message, unit="in", **changes) == ([("B", "g", NOON, 0.254)], None)


@pytest.mark.parametrize(
    ("message", "changes"),
    [
        ([{"c": "a", "t": NOON_S, "v": 1}, {"c": "b", "t": NOON_S, "v": 2}], {}),
        (
            {"t": NOON_S, "mm": {"a": 1, "b": 2}},
            {"each": "mm", "sensor": "name", "opening": "value"},
        ),
        (
            {"t": NOON_S, "gap-1": 1, "gap-2": 2, "volts": 12},
            {"each": '{a: "gap-1", b: "gap-2"}', "sensor": "name", "opening": "value"},
        ),
        (
            {"t": NOON_S, "all": [{"c": "a", "v": 1}, {"c": "rain", "v": 9}, {"c": "b", "v": 2}]},
            {"each": "all[?c != 'rain']"},
        ),
    ],
)
def test_several_readings_in_a_message(tmp_path, message, changes):
    rows, reason = decoded(tmp_path, message, structure="key", **changes)
    assert (rows, reason) == ([("the key", "a", NOON, 1), ("the key", "b", NOON, 2)], None)


@pytest.mark.parametrize(
    ("fields", "changes", "reason"),
    [
        ({"t": "2026-05-01T12:00"}, {}, "give `zone`"),
        ({"t": "2025-10-26T02:30"}, {"zone": "Europe/Paris"}, "the clocks changed"),
        ({"t": "04.08.21"}, {}, "give `time_format`"),
        ({"t": 45_000}, {}, "not understood"),
        ({"t": 4e9}, {}, "in the future"),
        ({"v": float("nan")}, {}, "not a number"),
        ({"v": True}, {}, "not a number"),
        ({"v": None}, {}, "no opening at v"),
        ({"s": {"id": 1}}, {}, "not a text"),
        ({"s": "\ud800"}, {}, "not a text"),
        ({}, {"each": "channels"}, "finds no list"),
    ],
)
def test_what_a_mapping_cannot_read_says_why(tmp_path, fields, changes, reason):
    rows, said = decoded(tmp_path, {"s": "B", "c": "g", "t": NOON_S, "v": 1} | fields, **changes)
    assert rows == []
    assert reason in said


@pytest.mark.parametrize(
    ("changes", "error"),
    [
        ({"structure": "B-12"}, "Write a fixed text as"),
        ({"unit": "furlong"}, "furlong"),
        ({"temprature": "c"}, "unknown field `temprature`"),
        ({"zone": "Paris"}, "not a zone"),
    ],
)
def test_a_bad_mapping_is_refused(tmp_path, changes, error):
    with pytest.raises(FissuraError, match=error):
        decoded(tmp_path, {}, **changes)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_mapping_as_windows_saves_it(tmp_path, encoding):
    (tmp_path / "m.toml").write_text(GATEWAY.replace('"um"', '"µm"'), encoding, newline="\r\n")
    assert read_mapping(tmp_path / "m.toml").unit == "µm"


def test_rejects_are_replayed_once_a_decoder_reads_them(kafka, home, tmp_path):
    make_topic(kafka, "binary", 1)
    send(kafka, [struct.pack("<Id", NOON_S + n, 0.25) for n in range(2)] + [b"short"], "binary")
    assert drain(kafka, home, topics="binary") == (3, 0, 0, 3)
    decoder = """
import struct
from datetime import UTC, datetime
def decode(value):
    seconds, mm = struct.unpack("<Id", value)
    yield {"structure": "B", "sensor": "s", "time": datetime.fromtimestamp(seconds, UTC), "opening_mm": mm}
"""  # noqa: E501
    samples.write(tmp_path, {"ours.py": decoder})
    retry = ["stream", "retry", "--topic", "binary", "--decoder", "ours.py:decode"]
    counts = fissura(*retry, "--home", home.path, cwd=tmp_path, exits=1)
    assert tuple(counts.values()) == (3, 2, 0, 1)
    (left,) = (row for row in samples.rows(home, "rejects") if not row["replayed"])
    assert (left["payload"], left["reason"][:24]) == (b"short", "the decoder raised error")
    assert [row["structure"] for row in samples.rows(home, "assessments")] == ["B"]
    for _ in range(2):
        assert tuple(fissura_streaming.retry(home=home).values()) == (1, 0, 0, 1)


def test_a_retry_in_many_lots_takes_each_message_once(kafka, home, monkeypatch):
    monkeypatch.setattr(batches, "_REJECTS_AT_ONCE", 11)
    monkeypatch.setitem(retrying._AT_ONCE, "reading", 7)
    make_topic(kafka, "minutes", 2)
    send(kafka, [b"%d" % minute for minute in range(50)], "minutes")
    assert drain(kafka, home, topics="minutes") == (50, 0, 0, 50)

    def retry(limit):
        def decode(value):
            assert int(value) < limit
            return json.loads(reading(int(value)))

        return tuple(fissura_streaming.retry(topics="minutes", decoder=decode, home=home).values())

    assert [retry(30), retry(50), retry(50)] == [(50, 30, 0, 20), (20, 20, 0, 0), (0, 0, 0, 0)]


def test_a_logger_file_of_many_slices_is_sent_whole_and_each_gauge_in_order(
    kafka, tmp_path, monkeypatch
):
    monkeypatch.setattr(piles, "SLICE_ROWS", 7)
    monkeypatch.setattr(replaying, "send", lambda _, messages: sent.extend(messages))
    lines = [f"2025-01-{day:02},{gauge},{day}" for day in range(20, 0, -1) for gauge in "ab"]
    samples.write(tmp_path, {"B.csv": "\n".join(["time,sensor,opening_mm", *lines])})
    sent = []
    fissura_streaming.replay(tmp_path / "B.csv", kafka=kafka)
    rows = [json.loads(message.value) for message in sent]
    for gauge in "ab":
        assert [row["opening_mm"] for row in rows if row["sensor"] == gauge] == [*range(1, 21)]


def test_start_positions_count_only_for_a_new_topic_or_a_rewind(kafka, home, tmp_path):
    recent_s = int(time.time()) - 3600
    for minute in range(3):
        send(kafka, [reading(minute)], timestamp_ms=(recent_s + 60 * minute) * 1000)
    second = datetime.fromtimestamp(recent_s + 60, UTC).isoformat()
    assert drain(kafka, tmp_path / "other", start=second)[0] == 2
    assert drain(kafka, home, start="latest")[0] == 0
    send(kafka, [reading(3)])
    assert drain(kafka, home, start="latest")[0] == 1
    assert drain(kafka, home, start="earliest", rewind=True) == (4, 3, 1, 0)
    with pytest.raises(FissuraError, match="no start position"):
        drain(kafka, home, start="yesterday")
    with pytest.raises(FissuraError, match="no topic 'typo'"):
        drain(kafka, home, topics="typo")


def test_tls_and_sasl_show_no_secret(kafka, kafka_broker, home, tmp_path, monkeypatch):
    monkeypatch.setattr(fissura_streaming.broker, "_TIMEOUT_S", 2)
    secure, config = kafka_broker.secure_address, tmp_path / "client.properties"
    shared = "# From the Kafka team\nsecurity.protocol=SASL_SSL\nsasl.mechanism = PLAIN\n"
    trust = f"ssl.ca.location={kafka_broker.certificate}\n"
    login = f'sasl.jaas.config=PlainLoginModule required \\\n username="{USER}" password="%s";\n'
    for settings, cause in (
        (shared + trust + login % "hunter2", "Invalid username or password"),
        (shared + login % "hunter2", "certificate verify failed"),
        (shared + "hunter2=", "setting 3 is not like"),
    ):
        config.write_text(settings)
        with pytest.raises(FissuraError, match=cause) as failure:
            drain(secure, home, kafka_config=config)
        assert "hunter2" not in str(failure.value)

    config.write_text(shared + trust + f"sasl.username={USER}\nsasl.password=${{SECRET}}")
    monkeypatch.setenv("SECRET", PASSWORD)
    monkeypatch.setenv("FISSURA_KAFKA_CONFIG", str(config))
    file = samples.logger_file(tmp_path / "f.csv", [0, 0.1])
    assert fissura_streaming.replay(file, kafka=secure)["sent"] == 2
    with Running("stream", "run", "--kafka", secure, "--home", home.path, "--json") as consumer:
        eventually(lambda: samples.rows(home, "readings"))
        listed = " ".join(psutil.Process(consumer.process.pid).cmdline())
        consumer.process.terminate()
        assert consumer.process.wait(30) == 0
        assert PASSWORD not in listed + consumer.stdout + consumer.stderr
    stored = (path.read_bytes() for path in home.path.rglob("*") if path.is_file())
    assert not any(PASSWORD.encode() in data for data in stored)


def test_no_broker_is_an_error_at_first_and_an_outage_later(kafka, home, monkeypatch, caplog):
    monkeypatch.setattr(fissura_streaming.broker, "_TIMEOUT_S", 0.5)
    nowhere = f"127.0.0.1:{choose_port()}"
    with pytest.raises(FissuraError, match="Connection refused"):
        fissura_streaming.run(kafka=nowhere, home=home)
    drain(kafka, home)
    threading.Timer(1.5, (stop := threading.Event()).set).start()
    with pytest.raises(FissuraError, match="Stopped before"):
        fissura_streaming.run(kafka=nowhere, stop=stop, home=home)
    assert "Waiting, and trying again" in caplog.text
