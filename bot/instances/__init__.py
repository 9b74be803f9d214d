"""Running copies of an agent, and their provisioning."""
