"""Pages that draw what the layers below computed. Each is one file that works offline."""
