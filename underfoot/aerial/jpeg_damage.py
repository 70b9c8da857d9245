"""Finds bytes that were overwritten inside a JPEG. A decoder says nothing, and paints something in their place."""

import re
from collections.abc import Iterator
from pathlib import Path

_START, _END, _HUFFMAN_TABLES, _SCAN = b"\xff\xd8", 0xD9, 0xC4, 0xDA
_MAY_FOLLOW_A_SCAN = {_END, _HUFFMAN_TABLES, _SCAN, 0xCC, 0xDB, 0xDC, 0xDD, 0xFE}
_MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")  # Restart markers are part of a scan.
_SECTOR = 512  # the least that a memory card loses
_MOST_PADDING = 4096  # that an encoder puts after a scan


def is_damaged(path: Path) -> bool:
    """False for a file of any other format."""
    with path.open("rb") as file:
        if file.read(2) != _START:
            return False
        data = file.read()
    at, short_ends = 0, dict[int, bool]()
    while (found := _MARKER.search(data, at)) and (marker := found[0][1]) != _END:
        at = found.end() + int.from_bytes(data[found.end() : found.end() + 2])
        header = data[found.end() + 2 : at]
        if marker == _HUFFMAN_TABLES:
            short_ends.update(_ends_a_block_with_zeros(header))
        elif marker == _SCAN:
            if not (after := _MARKER.search(data, at)) or after[0][1] not in _MAY_FOLLOW_A_SCAN:
                return True
            scan = data[at : after.start()]
            scan = scan[:-_MOST_PADDING] + scan[-_MOST_PADDING:].rstrip(b"\x00\xff")
            # With tables that are fitted to the picture, or in a scan of mean levels alone, zeros are a flat area.
            first_term, last_term = header[-3:-1].ljust(2, b"\x00")
            may_be_flat = not first_term and (not last_term or all(short_ends.values()))
            if b"\xff" * _SECTOR in scan or (bytes(_SECTOR) in scan and not may_be_flat):
                return True
    return False


def _ends_a_block_with_zeros(tables: bytes) -> Iterator[tuple[int, bool]]:
    """For each AC table, whether the code that is all zeros means "end of block"."""
    while len(tables) > 17:
        if tables[0] >> 4:
            yield tables[0], tables[17] == 0
        tables = tables[17 + sum(tables[1:17]) :]
