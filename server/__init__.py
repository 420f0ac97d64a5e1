"""The environment over HTTP, WebSocket and MCP."""

from .app import create_app

__all__ = ["create_app"]
