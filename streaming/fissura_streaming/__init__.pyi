from .broker import Broker as Broker
from .consumer import run as run
from .replaying import replay as replay
from .simulating import simulate as simulate
