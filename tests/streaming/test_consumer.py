import hashlib
import io
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
import soundfile
from benchmarks.streams.server import make_topic
from kafka import KafkaProducer
from PIL import Image

import fissura
import fissura_jobs
import fissura_streaming
from fissura.cracks import queries
from fissura.models import registry
from fissura.store.home import Home
from fissura.store.tables import ASSESSMENTS
from fissura.widths import measuring
from fissura_streaming import Broker, fetching
from fissura_streaming.broker import Partition
from fissura_streaming.messages import READINGS_TOPIC
from fissura_streaming.simulation.cracks import stable_crack
from support import samples
from support.commands import eventually
from support.kafka import drain, reading, send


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
        reading(structure="B" * 201),
        reading(structure="\ud800"),
        reading(opening_mm=None),
        reading(note=" " * 2_000_000),
        b"[" * 100_000,
        None,
    ]
    partition = send(kafka, [*bad, "\ufeff".encode() + reading()]).partition
    assert drain(kafka, home) == (18, 1, 0, 17)
    rejects = sorted(samples.rows(home, "rejects"), key=lambda row: row["offset"])
    assert [(r["topic"], r["partition"], r["offset"], r["payload"]) for r in rejects] == [
        (READINGS_TOPIC, partition, offset, value) for offset, value in enumerate(bad)
    ]
    assert "timezone" in rejects[8]["reason"]
    assert "future" in rejects[9]["reason"]
    assert "too large" in rejects[14]["reason"]


def test_recordings_that_are_cut_off_are_rejected(kafka, home):
    wav, flac = samples.recording(taps=4), io.BytesIO()
    soundfile.write(flac, *soundfile.read(io.BytesIO(wav)), format="FLAC")
    halves = [data[: len(data) // 2] for data in (wav, flac.getvalue())]
    unknown_length = wav[:4] + b"\xff" * 4 + wav[8:]
    send(kafka, [*halves, unknown_length], "fissura.taps")
    assert drain(kafka, home) == (3, 1, 0, 2)
    assert all("cut off" in row["reason"] for row in samples.rows(home, "rejects"))


def test_resent_late_and_shuffled_readings_assess_as_a_clean_import_does(kafka, home, tmp_path):
    series = stable_crack(3, 500)
    growth_mm = np.maximum(series["time_s"] - series["time_s"][1500], 0) / 3e7
    times = pd.to_datetime(series["time_s"], unit="s").strftime("%Y-%m-%dT%H:%M:%SZ")
    frame = pd.DataFrame({"time": times, "opening_mm": (series["mm"] + growth_mm).round(4)})
    frame.assign(temperature_c=series["temperature_c"]).to_csv(tmp_path / "f.csv", index=False)
    clean = Home.at(tmp_path / "clean")
    for one in (home, clean):
        fissura.set_crack("B", "c", sensor="s", width_mm=0.2, limit_mm=0.3, home=one)
    columns = fissura.Columns(sensor="s")
    fissura.import_readings(tmp_path / "f.csv", structure="B", columns=columns, home=clean)

    values = [reading(**row) for row in pd.read_csv(tmp_path / "f.csv").to_dict("records")]
    rng = np.random.default_rng(0)
    sent = np.append(np.arange(2000), rng.integers(2000, size=300))
    delays = rng.exponential(3, len(sent)) + 900 * (rng.random(len(sent)) < 0.01)
    for part in np.array_split(sent[np.argsort(sent + delays)], 4):
        send(kafka, [values[row] for row in part])
        drain(kafka, home)

    def outcome(home):
        (row,) = queries.assessments(home)
        alerts = [alert["kind"] for alert in fissura.list_alerts(home=home)]
        return alerts, {name: row[name] for name in ASSESSMENTS.columns}

    assert outcome(home) == outcome(clean)
    assert outcome(home)[0][:2] == ["over_limit", "growing"]


def test_a_batch_is_bounded_in_bytes(kafka):
    partition = send(kafka, [bytes([n]) * (20 << 20) for n in range(8)], "fissura.photos").partition
    offsets, sizes = {Partition("fissura.photos", partition): 0}, []
    with closing(fetching.Fetcher(Broker(kafka), "unused", offsets)) as fetcher:
        while sum(sizes) < 8:
            sizes.append(len(fetcher.batch().messages))
    assert max(sizes) <= 6


def test_aborted_transactions_are_skipped_and_the_end_is_reached(kafka, home):
    Broker(kafka).prepare([READINGS_TOPIC])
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
    make_topic(kafka, "fissura.photos")  # With Kafka's own limit of 1 MB.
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
        headers=[("structure", b"B"), ("trace", b"\xff")],
    )
    send(kafka, [samples.recording(1)], "fissura.taps", headers=[("time", b"yesterday")])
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


def test_a_photo_that_breaks_the_measuring_holds_up_no_other(kafka, home, monkeypatch):
    def breaking(home, threads, task):
        assert bad not in task.files["sha256"].to_pylist(), "a fault in a library"
        return measure(home, threads, task)

    photos, measure = [samples.photo(seed) for seed in range(4)], measuring._run
    bad = hashlib.sha256(photos[0]).hexdigest()
    monkeypatch.setattr(measuring, "_run", breaking)
    send(kafka, photos, "fissura.photos", headers=[("structure", b"B")])
    assert drain(kafka, home) == (4, 4, 0, 0)
    assert len(samples.rows(home, "findings")) == 3


def test_a_running_consumer_takes_up_each_model_that_comes_to_serve(kafka, home, demo_run):
    def found():
        return sorted(row["model"] for row in samples.rows(home, "findings"))

    def publish():
        return registry.publish(home, "tap", demo_run.home / "models/tap/1")

    stop = threading.Event()
    with ThreadPoolExecutor() as pool:
        running = pool.submit(fissura_streaming.run, kafka=kafka, stop=stop, home=home)
        try:
            send(
                kafka,
                [samples.recording(1, 1, 6.47)],
                "fissura.taps",
                headers=[("structure", b"B")],
            )
            eventually(lambda: running.done() or queries.assessments(home))
            assert found() == []
            publish()
            eventually(lambda: found() == ["tap/1"])
            eventually(
                lambda: [a["kind"] for a in fissura.list_alerts(home=home)] == ["damage_found"]
            )
            fissura.promote(publish(), home=home)
            send(kafka, [samples.recording(2, 1)], "fissura.taps")
            eventually(lambda: found() == ["tap/1", "tap/2"])
        finally:
            stop.set()
    assert running.result()["stored"] == 2


def test_simulating_again_adds_nothing_that_conflicts(kafka, home):
    sent = sum(fissura_streaming.simulate(kafka=kafka)["sent"] for _ in range(2))
    consumed, stored, _, rejected = drain(kafka, home)
    assert (consumed, rejected) == (sent, 0)
    assert stored == pytest.approx(sent / 2, abs=10)
    assert not queries.holds_real_data(home)
