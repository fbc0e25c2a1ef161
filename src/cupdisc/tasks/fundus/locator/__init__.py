"""The locator: the disc, the side and the fovea from one small view of a photo. Only its training needs torch."""
