"""Depth slices: from the lines of a survey that cover an area to a raster with a band for each depth."""
