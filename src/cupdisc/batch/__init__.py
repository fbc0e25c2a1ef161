"""Many photos, on all cores, in a run that survives being cut short."""
