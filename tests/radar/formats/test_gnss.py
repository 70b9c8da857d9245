import numpy as np
import pytest

from tests.aerial.builders import geotiff
from tests.geo.files.test_receivers import START, gga, rmc
from underfoot.radar.reading import open_lines


@pytest.fixture
def line(tmp_path):
    def read(records, traces=100):
        headers = np.zeros((traces, 40), "<f4")  # 32 floats, then 16 samples of 16 bits
        (tmp_path / "A.DT1").write_bytes(headers.tobytes())
        (tmp_path / "A.HD").write_text("NUMBER OF PTS/TRC = 16\nTOTAL TIME WINDOW = 8\nSTEP SIZE USED = 0.25\n")
        (tmp_path / "A.GPS").write_text("".join(f"Trace #{n} at position 0\n{said}\n" for n, said in records))
        with open_lines([tmp_path / "A.DT1"]) as opened:
            return opened.lines[0]

    return read


def test_rmc_serves_only_where_there_is_no_gga(line):
    fixes = line([(1, rmc(START)), (21, rmc(START, "V")), (41, rmc(START))]).fixes
    assert (fixes.trace.tolist(), fixes.lon[0], fixes.dropped) == ([0, 40], -70.25, 1)
    assert len(line([(1, f"{rmc(START)}\n{gga(START, quality=6)}")]).fixes) == 0


def test_the_pieces_of_a_merged_line_run_on_or_are_refused(line):
    records = [(n, gga(START)) for n in [*range(1, 41), *range(1, 61)]]
    assert line(records).fixes.trace.tolist() == list(range(100))
    refused = line(records, traces=60)
    assert (refused.fixes, "add up to 100 traces" in refused.warnings[0]) == (None, True)


def test_one_damaged_number_or_a_wheel_that_rolls_back_is_no_restart(line):
    numbers = [10, 20, 30, 3, 50, 60, 55, 52, 70]
    assert line([(n, gga(START)) for n in numbers]).fixes.trace.tolist() == sorted(n - 1 for n in numbers)


@pytest.mark.parametrize("layout", [{}, {"BIGTIFF": "YES"}, {"ENDIANNESS": "BIG"}])
def test_a_map_is_no_radar_picture(tmp_path, layout):
    path = geotiff(tmp_path / "dsm.tif", np.random.default_rng(0).normal(20, 1, (1, 64, 64)).astype("f4"), 2, **layout)
    with open_lines([path]) as opened:
        assert (opened.lines, "terrain model" in opened.failures[0].reason) == ([], True)
