"""Looking after a home: its health and its backups."""
