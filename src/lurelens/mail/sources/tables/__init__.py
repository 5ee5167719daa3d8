"""Mail kept in tables, one message a row."""
