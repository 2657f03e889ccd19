"""A study: its spec, the search, and the model that comes of it."""
