import numpy as np
import pytest

from tests.slabs import PIPES, RIG, SOIL, line_over, pipes_scene
from underfoot.pipeline.lines.display import Migration, Processing, band_pass
from underfoot.pipeline.lines.hand_picks import fit_in_box
from underfoot.pipeline.lines.tiles import Tiles
from underfoot.radar.signal import measure_signal
from underfoot.radar.travel import echo_ns


@pytest.fixture(scope="module")
def tiles():
    line = line_over(pipes_scene())
    return Tiles(line, measure_signal(line, line.setup))


def apex_of(tiles, x_m, depth_m):
    twt_ns = echo_ns(0, depth_m, SOIL.velocity_m_per_ns, RIG.separation_m)
    return x_m / RIG.spacing_m, (RIG.time_zero_ns + twt_ns) / tiles.line.setup.sample_interval_ns


def test_a_band_passes_what_is_inside_it_with_no_delay():
    slow, wanted, fast = (np.cos(2 * np.pi * cycles * (np.arange(400) + 0.5)) for cycles in (0.01, 0.1, 0.35))
    assert band_pass((5 + slow + wanted + fast)[None], 0.04, 0.2, 0)[0] == pytest.approx(wanted, abs=0.02)


def test_the_direct_wave_shows_only_if_the_background_is_kept(tiles):
    direct = round(tiles.signal.direct_sample)
    kept, removed = (
        tiles.amplitudes(0, 0, processing=Processing(background=one, auto_gain=False)) for one in (True, False)
    )
    assert np.abs(kept[:, direct]).mean() > 20 * np.abs(removed[:, direct]).mean()


def test_migration_draws_the_tails_into_the_apex(tiles):
    interval_ns = tiles.line.setup.sample_interval_ns
    sample_m = interval_ns * SOIL.velocity_m_per_ns / 2
    migration = Migration(RIG.spacing_m, sample_m, RIG.time_zero_ns / interval_ns, RIG.separation_m)
    trace, sample = map(round, apex_of(tiles, *PIPES[1]))
    shares = []
    for one in (None, migration):
        envelope = tiles.amplitudes(0, 0, processing=Processing(auto_gain=False, migration=one, envelope=True))
        around = envelope[trace - 40 : trace + 41, sample - 15 : sample + 30]
        shares.append(np.square(around[34:47]).sum() / np.square(around).sum())
    assert np.unravel_index(around.argmax(), around.shape) == pytest.approx((40, 15), abs=3)
    assert shares[0] < 0.5 and shares[1] > 0.85


@pytest.mark.parametrize("pipe", PIPES)
@pytest.mark.parametrize(("left", "top"), [(-20, -6), (-15, -12), (-26, -1)])
def test_a_box_drawn_roughly_round_a_hyperbola_finds_its_apex(tiles, pipe, left, top):
    trace, sample = apex_of(tiles, *pipe)
    box = [trace + left, sample + top, trace + left + 40, sample + 20]
    apex, curve = fit_in_box(tiles.line, tiles.signal, box, RIG.spacing_m, tiles.line.setup.sample_interval_ns)
    assert apex == pytest.approx((trace, sample), abs=2.5)
    assert curve[0][1] > apex[1] < curve[-1][1]


@pytest.mark.parametrize("box", [[120, 140, 150, 165], [0, 0, 2, 2], [470, 40, 500, 70]])
def test_a_box_with_no_hyperbola_is_not_fitted(tiles, box):
    assert fit_in_box(tiles.line, tiles.signal, box, RIG.spacing_m, tiles.line.setup.sample_interval_ns) is None
