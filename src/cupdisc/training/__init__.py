"""Learning a model from graded photos. Needs the `train` extra."""
