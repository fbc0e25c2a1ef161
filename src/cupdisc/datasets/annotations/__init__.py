"""Annotation tools' exports, a file a format. Each reader gives `Annotated` photos."""
