"""The environment over HTTP, WebSocket and MCP."""
