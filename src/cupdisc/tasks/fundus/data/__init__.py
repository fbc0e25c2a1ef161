"""Fundus data sets: their layouts, what their masks mean, and synthetic eyes."""
