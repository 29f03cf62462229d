"""The fitted record, and projecting rows with it."""
