"""Judging rows against control limits for t2 and q."""
