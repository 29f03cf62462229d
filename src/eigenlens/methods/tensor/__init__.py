"""PCA of observations that are themselves tables: greedy, CP and Tucker components."""
