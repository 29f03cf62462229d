"""The one definition of what a summary, a report and an export say."""
