"""A flight's pictures of the ground, as rasters for the map."""
