from .evaluation import evaluate as evaluate
from .ingestion import ingest as ingest
from .scoring import score as score
from .training.job import train as train
