"""The condition of a reinforced deck or slab, from the echoes of its top bars."""
