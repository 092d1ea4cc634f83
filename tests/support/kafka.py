"""Sending to the tests' broker with kafka-python, a client that shares nothing with Fissura's."""

import json
from contextlib import closing

from kafka import KafkaAdminClient, KafkaProducer

import fissura_streaming
from fissura_streaming import Broker
from fissura_streaming.messages import KINDS, READINGS_TOPIC
from support.commands import eventually


def admin(address):
    return closing(KafkaAdminClient(bootstrap_servers=address))


def delete_topics(address):
    with admin(address) as client:

        def ours():
            return [topic for topic in client.list_topics() if not topic.startswith("__")]

        if topics := ours():
            client.delete_topics(topics)
        eventually(lambda: not ours())


def reading(minute=0, **changes):
    time = f"2026-05-01T12:{minute:02}:00Z"
    fields = {"structure": "B", "sensor": "s", "time": time, "opening_mm": 0.4}
    return json.dumps(fields | changes).encode()


def send(address, values, topic=READINGS_TOPIC, key=b"s", options=None, **fields):
    """Returns where the last one went."""
    Broker(address).prepare([topic] if topic in KINDS else [])
    options = {"max_request_size": 64 << 20, **(options or {})}
    with closing(KafkaProducer(bootstrap_servers=address, **options)) as producer:
        sent = [producer.send(topic, value, key, **fields) for value in values]
        return [one.get(30) for one in sent][-1]


def drain(address, home, **options):
    """Consumed, stored, duplicates and rejected."""
    counts = fissura_streaming.run(kafka=address, until_idle=True, home=home, **options)
    return tuple(counts.values())
