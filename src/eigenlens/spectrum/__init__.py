"""Eigenvalues and eigenvectors by four routes, the choice among them, and one finish."""
