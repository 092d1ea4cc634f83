import json
import signal
from contextlib import closing

import psutil
import pytest
from benchmarks import chaos
from benchmarks.streams.server import make_topic
from kafka import KafkaConsumer, TopicPartition

import fissura
import fissura_streaming
from fissura.cracks import queries
from fissura.store.delta import Snapshot
from fissura.store.home import Home
from fissura.store.tables import TABLES
from fissura.streams.consumers import consumers
from fissura_streaming.messages import READINGS_TOPIC
from support import samples, walls
from support.commands import Running, eventually
from support.kafka import admin, delete_topics, drain, reading, send

# In the order in which a batch commits to them.
STEPS = {
    READINGS_TOPIC: "rejects readings checkpoints assessments alerts",
    "fissura.photos": "photos rejects files surveys findings widths assessments",
}


class CrashError(BaseException):
    """Nothing may catch it, as nothing can catch a kill."""


@pytest.mark.parametrize("topic", STEPS)
def test_a_crash_at_each_step_of_the_commit_loses_and_repeats_nothing(
    kafka, tmp_path, monkeypatch, topic
):
    if topic == READINGS_TOPIC:
        days = [reading(time=f"2026-05-0{day}T12:00:00Z", opening_mm=day / 10) for day in (1, 2, 3)]
        send(kafka, [*days, b"bad", days[0]])
    else:
        send(kafka, [walls.photo(0.5), b"bad"], topic, headers=[("structure", b"B")])

    def outcome(home):
        drain(kafka, home, topics=topic)
        stored = {name: Snapshot(home, table).count() for name, table in TABLES.items()}
        raw = [Snapshot(home, TABLES[name]).dataset.count_rows() for name in ("files", "rejects")]
        return stored, raw, [row["reasons"] for row in queries.assessments(home)]

    commit, expected = Snapshot.commit, outcome(Home.at(tmp_path / "clean"))
    for step in STEPS[topic].split():
        for lands in (False, True):

            def crashing(snapshot, parts, *rest, step=step, lands=lands):
                if snapshot.table.name != step or not parts:
                    return commit(snapshot, parts, *rest)
                assert not lands or commit(snapshot, parts, *rest)
                raise CrashError

            home = Home.at(tmp_path / f"{step}-{lands}")
            with monkeypatch.context() as patch:
                patch.setattr(Snapshot, "commit", crashing)
                with pytest.raises(CrashError):
                    drain(kafka, home, topics=topic)
            assert outcome(home) == expected, (step, lands)


def test_numbered_messages_are_stored_once_through_every_kind_of_fault(
    kafka, kafka_broker, tmp_path
):
    faults = ["kill", "kill", "kill", "rebalance", "pause", "store", "broker"]
    log = "".join(chaos.run(kafka_broker, tmp_path, 20_000, faults, seed=1))
    assert "Reading 4 partition(s)" in log
    assert "File too large" in log


def test_a_consumer_that_lost_its_partitions_while_paused_cannot_write(kafka, home, tmp_path):
    samples.write(
        tmp_path,
        {
            "client.properties": "session.timeout.ms=2000\nheartbeat.interval.ms=200",
            "sleepy.py": "import json, os, signal\n"
            "def decode(value):\n"
            "    os.kill(os.getpid(), signal.SIGSTOP)\n"
            "    return json.loads(value) | {'sensor': 'from the zombie'}\n",
        },
    )
    send(kafka, [reading()])
    run = ["stream", "run", "--kafka", kafka, "--topic", READINGS_TOPIC, "--home", home.path]
    run += ["--kafka-config", "client.properties", "--json"]
    with Running(*run, "--decoder", "sleepy.py:decode", cwd=tmp_path) as zombie:
        eventually(lambda: psutil.Process(zombie.process.pid).status() == psutil.STATUS_STOPPED)
        with Running(*run, cwd=tmp_path) as heir:
            eventually(lambda: samples.rows(home, "readings"))
            zombie.process.send_signal(signal.SIGCONT)
            zombie.wait_for("Another consumer has taken over")
            zombie.wait_for("Reading 2 partition(s)")
            for consumer in (zombie, heir):
                consumer.process.terminate()
                assert consumer.process.wait(30) == 0
    assert [json.loads(consumer.stdout)["stored"] for consumer in (zombie, heir)] == [0, 1]
    assert [row["sensor"] for row in samples.rows(home, "readings")] == ["s"]
    assert not any(consumer["alive"] for consumer in consumers(home))


def test_a_home_that_goes_missing_is_waited_for_and_not_made_anew(kafka, home, tmp_path):
    send(kafka, [reading(0)])
    with Running("stream", "run", "--kafka", kafka, "--home", home.path) as consumer:
        eventually(lambda: samples.rows(home, "assessments"))
        home.path.rename(tmp_path / "unmounted")
        send(kafka, [reading(1)])
        consumer.wait_for("readings has gone missing")
        assert not home.path.exists()
        (tmp_path / "unmounted").rename(home.path)
        eventually(lambda: len(samples.rows(home, "readings")) == 2)


def test_a_topic_made_anew_is_reported_and_read_from_its_start(kafka, home):
    send(kafka, [reading(0), b"old"])
    drain(kafka, home)
    delete_topics(kafka)
    send(kafka, [reading(1), b"new", reading(2)])
    assert drain(kafka, home, start="latest", topics=READINGS_TOPIC) == (3, 2, 0, 2)
    rejects = {row["payload"]: row["reason"] for row in samples.rows(home, "rejects")}
    assert rejects.keys() == {b"old", b"new", None}
    assert "made anew" in rejects[None]


def test_a_running_consumer_notices_a_topic_made_anew_and_more_partitions(kafka, home):
    make_topic(kafka, "theirs", 1)
    send(kafka, [reading(0), reading(1)], "theirs")
    with Running("stream", "run", "--kafka", kafka, "--topic", "theirs", "--home", home.path):
        eventually(lambda: len(samples.rows(home, "readings")) == 2)
        delete_topics(kafka)
        make_topic(kafka, "theirs", 2)
        for partition, minutes in enumerate([(2, 3, 4), (5,)]):
            send(kafka, map(reading, minutes), "theirs", partition=partition)
        eventually(lambda: len(samples.rows(home, "readings")) == 6)
    assert any("made anew" in row["reason"] for row in samples.rows(home, "rejects"))


def test_messages_that_retention_removed_are_reported_once(kafka, home):
    send(kafka, [reading(0)])
    drain(kafka, home)
    partition = send(kafka, map(reading, (1, 2, 3))).partition
    with admin(kafka) as client:
        client.delete_records({TopicPartition(READINGS_TOPIC, partition): 3})
    assert drain(kafka, home) == (1, 1, 0, 1)
    assert drain(kafka, home) == (0, 0, 0, 0)
    (loss,) = samples.rows(home, "rejects")
    assert (loss["kind"], loss["partition"]) == ("lost", partition)
    assert "offsets 1 to 2 were removed" in loss["reason"]


def test_a_group_keeps_its_offsets_in_the_home_and_tells_the_broker(kafka, home, tmp_path):
    last = send(kafka, map(reading, range(3)))
    for one in (home, tmp_path / "another"):
        assert drain(kafka, one, group="ours", topics=READINGS_TOPIC) == (3, 3, 0, 0)
    with closing(KafkaConsumer(bootstrap_servers=kafka, group_id="ours")) as monitor:
        assert monitor.committed(TopicPartition(last.topic, last.partition)) == 3
    assert drain(kafka, home, group="renamed", topics=READINGS_TOPIC) == (0, 0, 0, 0)


def test_a_group_that_another_program_is_in_is_refused(kafka, home):
    send(kafka, [reading()])
    options = {"bootstrap_servers": kafka, "group_id": "billing", "client_id": "invoices"}
    with closing(KafkaConsumer(READINGS_TOPIC, **options)) as theirs:
        eventually(lambda: theirs.poll(100) or theirs.assignment())
        with pytest.raises(fissura.FissuraError, match="in use by 'invoices'"):
            fissura_streaming.run(kafka=kafka, group="billing", home=home)
