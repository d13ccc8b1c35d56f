"""Reading users' tables, and downloading and caching public data."""
