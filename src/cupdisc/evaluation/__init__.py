"""Scoring a model against raters' outlines."""
