"""The pieces from which a task makes its augmentation."""
