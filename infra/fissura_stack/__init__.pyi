from .demonstration import demo as demo
from .serving import dashboard as dashboard
from .serving import up as up
