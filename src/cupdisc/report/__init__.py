"""Pages that draw what the layers below computed. Each is one file that works offline."""

from pathlib import Path

STATIC = Path(__file__).with_name("static")  # The viewer, which the pages hold and `review` serves.
