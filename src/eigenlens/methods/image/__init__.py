"""Compression and denoising of images by the principal components of their own pixels."""
