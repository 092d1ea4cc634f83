"""Sending messages to Fissura's topics."""

from collections.abc import Iterable

from confluent_kafka import KafkaError, KafkaException, Producer

from fissura_streaming.broker import LARGEST_MESSAGE_BYTES, Broker
from fissura_streaming.messages import KINDS, Message

_USUAL = {
    "partitioner": "murmur2_random",  # As Java's clients do, so that a key keeps its partition.
    "linger.ms": 20,
    "message.timeout.ms": 60_000,
    "queue.buffering.max.kbytes": 3 * LARGEST_MESSAGE_BYTES >> 10,
}


def send(broker: Broker, messages: Iterable[Message]) -> int:
    """Send every message and wait until the broker has it. Returns how many there were."""
    broker.prepare(KINDS)
    failures: list[KafkaError] = []
    fixed = {
        "enable.idempotence": True,
        "message.max.bytes": LARGEST_MESSAGE_BYTES,
        "delivery.report.only.error": True,
        "on_delivery": lambda error, _: failures.append(error),
    }
    count = 0
    with broker.explaining_errors():
        producer = Producer(broker.options(_USUAL, fixed))
        for message in messages:
            while not _queued(producer, message):
                producer.poll(0.05)
            count += 1
            if producer.poll(0) and failures:
                break
        while producer.flush(0.5):  # In steps, so that Ctrl-C is heard.
            pass
        if failures:
            raise KafkaException(failures[0])
    return count


def _queued(producer: Producer, message: Message) -> bool:
    try:
        producer.produce(message.topic, message.value, message.key, headers=[*message.headers])
    except BufferError:
        return False
    return True
