from tests.db.databases import database_url, postgres, records, settings

__all__ = ["database_url", "postgres", "records", "settings"]
