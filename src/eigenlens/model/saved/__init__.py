"""The saved model: its file, the forms that values take in it, and the fields of a model."""
