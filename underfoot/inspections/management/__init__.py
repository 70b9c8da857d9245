"""Commands for `underfoot manage`."""
