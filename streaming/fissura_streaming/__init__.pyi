from .broker import Broker as Broker
from .consumer import run as run
from .replaying import replay as replay
from .retrying import retry as retry
from .simulating import simulate as simulate
