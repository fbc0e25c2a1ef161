"""The networks. They take any number of raters and structures, and know nothing of eyes.

Shapes: B photos, T recurrences, M raters, S structures, and an h by w grid. Each structure is its own
inside-or-outside map, held as logits, so that outlines lie between cells.
"""
