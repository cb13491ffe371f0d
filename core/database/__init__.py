"""The database as a whole, whether SQLite or PostgreSQL."""
