"""Live layers for a GIS, as OGC API Features."""
