"""From a dataset and options to a model."""
