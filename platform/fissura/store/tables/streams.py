"""What is kept about Kafka, besides the offsets."""

from fissura.store.tables.schema import COUNT, FLAG, NUMBER, TEXT, TIME, Table

# Each consumer's latest sign of life. `by_topic` is JSON. Counts and seconds are since `started`.
# `status` is running, stopped, or once for a run that ends by itself.
CONSUMERS = Table(
    "consumers",
    "derived",
    ("consumer",),
    {
        "consumer": TEXT,
        "status": TEXT,
        "started": TIME,
        "seen": TIME,
        "behind": FLAG,
        "problem": TEXT,
        "by_topic": TEXT,
        "scored": COUNT,
        "scoring_s": NUMBER,
        "assessing_s": NUMBER,
    },
)
MAPPINGS = Table("mappings", "corrected", ("topic",), {"topic": TEXT, "mapping": TEXT})
