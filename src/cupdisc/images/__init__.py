"""Photos and masks, in and out."""
