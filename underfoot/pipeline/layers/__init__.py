"""The layers of a track bed or a pavement: their interfaces along a line, and the depths that follow."""
