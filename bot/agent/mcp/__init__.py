"""The MCP proxy and the MCP server."""
