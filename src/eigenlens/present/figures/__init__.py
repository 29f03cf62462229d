"""Each figure, defined once as plain Plotly data for notebook, report and image files."""
