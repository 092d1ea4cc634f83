from .reporting import report as report
from .sites import Site as Site
