"""The ratio and contours of a disc and its cup."""
