"""The HTTP service. It needs the `serve` extra. `rewright serve` runs it, and so can any ASGI server:

app = create_app(Rewright(), token="...")
"""

from rewright.service.app import create_app

__all__ = ["create_app"]
