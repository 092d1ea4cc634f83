import io
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest
from kafka import KafkaProducer, TopicPartition
from PIL import Image

import fissura
import fissura_jobs
import fissura_streaming
from fissura.cracks import queries
from fissura.readings import storing
from fissura_streaming import Broker, consumer
from fissura_streaming.messages import READINGS_TOPIC, Message
from support import kafka as kafka_server
from support import samples
from support.commands import eventually


def reading(minute=0, **changes):
    fields = {
        "structure": "B",
        "sensor": "s",
        "time": f"2026-05-01T12:{minute:02}:00Z",
        "opening_mm": 0.4,
    }
    return json.dumps(fields | changes).encode()


def send(kafka, values, topic=READINGS_TOPIC, headers=()):
    Broker(kafka).send(Message(topic, b"s", value, list(headers)) for value in values)


def drain(kafka, home):
    return tuple(fissura_streaming.run(kafka=kafka, until_idle=True, home=home).values())


def test_each_message_counts_once(kafka, home):
    assert drain(kafka, home) == (0, 0, 0, 0)
    send(kafka, [reading(0), reading(1, drivers={"water_level_m": 231.4}), reading(0)])
    assert drain(kafka, home) == (3, 2, 1, 0)
    assert drain(kafka, home) == (0, 0, 0, 0)
    send(kafka, [reading(time="2026-05-01T14:01:00+02:00"), reading(2)])
    assert drain(kafka, home) == (2, 1, 1, 0)
    assert {row["drivers"] for row in samples.rows(home, "readings")} == {
        None,
        '{"water_level_m": 231.4}',
    }


def test_bad_messages_are_kept_with_their_reason(kafka, home):
    bad = [
        b"not json",
        b"\xff\xfe",
        b"[]",
        reading(opening_mm="wide"),
        reading(opening_mm=float("nan")),
        reading(opening_mm=-999999),
        reading(opening_mm=1e308),
        reading(sensor=" "),
        reading(time="2026-05-01T12:00:00"),
        reading(time="2999-01-01T00:00:00Z"),
        reading(time="0001-01-01T00:00:00+05:00"),
    ]
    send(kafka, [*bad, reading()])
    assert drain(kafka, home) == (12, 1, 0, 11)
    rejects = {row["source"].split("@")[1]: row["payload"] for row in samples.rows(home, "rejects")}
    assert rejects == {str(offset): value for offset, value in enumerate(bad)}


@pytest.mark.parametrize(("module", "step"), [(storing, "commit_rows"), (consumer, "_derive")])
def test_a_crash_before_or_after_the_commit_loses_and_repeats_nothing(
    kafka, home, monkeypatch, module, step
):
    send(kafka, [reading(0), b"bad", reading(1, opening_mm=0.5)])
    with monkeypatch.context() as patch:
        patch.setattr(module, step, lambda *_, **__: samples.rows(home, "rejects") and 1 / 0)
        with pytest.raises(ZeroDivisionError):
            drain(kafka, home)
    drain(kafka, home)
    assert [len(samples.rows(home, table)) for table in ("readings", "rejects")] == [2, 1]
    assert [row["movement_mm"] for row in queries.assessments(home)] == [0.1]


def test_a_topic_made_anew_is_read_from_its_start(kafka, home):
    send(kafka, [reading(0)])
    drain(kafka, home)
    kafka_server.delete_topics(kafka)
    send(kafka, [reading(1), reading(2)])
    assert drain(kafka, home) == (2, 2, 0, 0)


def test_messages_that_retention_removed_are_reported(kafka, home):
    send(kafka, [reading(0)])
    drain(kafka, home)
    send(kafka, [reading(1), reading(2)])
    with (
        kafka_server.admin(kafka) as admin,
        closing(KafkaProducer(bootstrap_servers=kafka)) as producer,
    ):
        partition = producer.send(READINGS_TOPIC, reading(3), b"s").get(10).partition
        admin.delete_records({TopicPartition(READINGS_TOPIC, partition): 3})
    assert drain(kafka, home) == (1, 1, 0, 1)
    assert "no longer has offset 1" in samples.rows(home, "rejects")[0]["reason"]


def test_aborted_transactions_are_skipped_and_the_end_is_reached(kafka, home):
    Broker(kafka).topics()
    with closing(KafkaProducer(bootstrap_servers=kafka, transactional_id="test")) as producer:
        producer.init_transactions()
        for minute, finish in enumerate([producer.commit_transaction, producer.abort_transaction]):
            producer.begin_transaction()
            producer.send(READINGS_TOPIC, reading(minute), b"s").get(10)
            finish()
    assert drain(kafka, home) == (1, 1, 0, 0)


def test_replayed_taps_and_photos_get_the_numbers_that_inspect_gives(kafka, demo_home, tmp_path):
    phone = io.BytesIO()
    Image.fromarray(np.random.default_rng(0).integers(0, 255, (900, 900, 3), np.uint8)).save(
        phone, "PNG"
    )
    files = {"a.png": phone.getvalue(), "b.wav": samples.recording(1000, 2, 6.47), "c.wav": b"RIFF"}
    folder = samples.write(tmp_path / "in", files)
    assert len(files["a.png"]) > 2_000_000
    assert fissura_streaming.replay(folder, kafka=kafka, structure="B", crack="c")["sent"] == 3
    assert drain(kafka, demo_home) == (3, 2, 0, 1)
    photo, recording = fissura.inspect([folder / "a.png", folder / "b.wav"], home=demo_home)
    found = [row for row in samples.rows(demo_home, "findings") if row["structure"] == "B"]
    assert sorted((row["label"], row["probability"]) for row in found) == sorted(
        (answer["label"], answer["probability"]) for answer in [photo, *recording["taps"]]
    )
    assert [s.status for s in queries.ranking(demo_home) if s.structure == "B"] == ["damage_found"]
    assert fissura_jobs.score(home=demo_home) == {"scored": 0}


def test_taps_that_come_before_a_model_are_kept(kafka, home):
    send(
        kafka,
        [samples.recording(taps=2)],
        "fissura.taps",
        [("structure", b"B"), ("trace", b"\xff")],
    )
    send(kafka, [samples.recording(1)], "fissura.taps", [("time", b"yesterday")])
    assert drain(kafka, home) == (2, 1, 0, 1)
    assert len(samples.rows(home, "taps")) == 2
    assert [row["reasons"] for row in queries.assessments(home)] == [
        "Tap recordings: 1 not scored yet."
    ]


def test_a_damaged_model_does_not_stop_the_readings(kafka, demo_home):
    (demo_home.models / "tap/1/model.onnx").write_text("")
    send(kafka, [samples.recording(1000)], "fissura.taps")
    send(kafka, [reading()])
    assert drain(kafka, demo_home) == (2, 2, 0, 0)
    assert "B" in [row["structure"] for row in queries.assessments(demo_home)]


def test_a_running_consumer_stores_what_arrives_and_stops_when_told(kafka, home):
    stop = threading.Event()
    with ThreadPoolExecutor() as pool:
        running = pool.submit(fissura_streaming.run, kafka=kafka, stop=stop, home=home)
        try:
            send(kafka, [reading()])
            eventually(lambda: running.done() or queries.assessments(home))
        finally:
            stop.set()
    assert running.result()["stored"] == 1


def test_simulating_again_adds_nothing_that_conflicts(kafka, home):
    sent = sum(fissura_streaming.simulate(kafka=kafka)["sent"] for _ in range(2))
    consumed, stored, _, rejected = drain(kafka, home)
    assert (consumed, rejected) == (sent, 0)
    assert stored == pytest.approx(sent / 2, abs=10)
    assert not queries.holds_real_data(home)
