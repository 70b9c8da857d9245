"""The layers of track beds and pavements along an asset: from picks, corrections and cores to figures."""
