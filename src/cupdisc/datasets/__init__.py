"""Graded photos: reading, checking and splitting them."""
