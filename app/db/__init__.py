"""The database: its tables, its migrations and every query. No other package contains SQL."""
