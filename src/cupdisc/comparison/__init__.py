"""The paper's tables and figure, from methods trained and scored alike. Needs the `train` extra."""
