from .evaluation.job import evaluate as evaluate
from .ingestion import ingest as ingest
from .scoring import score as score
from .training.job import train as train
from .tuning.job import tune as tune
