"""Image files as arrays, with what is needed to show them as they were."""
