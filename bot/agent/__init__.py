"""The agent's side. It speaks HTTP only, and keeps its imports light: a hook runs before every tool call."""
