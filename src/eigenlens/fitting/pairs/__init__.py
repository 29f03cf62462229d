"""Weighted pairs of rows.

The matrix analysed is the sum of d (x - y)(x - y)' over the pairs, divided by twice the sum of d.
Row weights multiply d. With equal d that is the ordinary covariance.
"""
