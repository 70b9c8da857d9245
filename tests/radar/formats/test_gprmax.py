import h5py
import numpy as np
import pytest

from tests.radar.formats.builders import ECHOES, gprmax, line_of, opened, reason_for, values_of


def test_each_receiver_is_a_channel_of_the_component_that_is_not_zero(tmp_path):
    lines = opened(gprmax(tmp_path / "a.h5", 2, "Ey", rxsteps=[0, 5, 0], dx_dy_dz=[0.001, 0.002, 0.002])).lines
    assert [(line.channel, line.simulated, line.setup.trace_spacing_m) for line in lines] == [
        (0, True, 0.01),
        (1, True, 0.01),
    ]
    np.testing.assert_array_equal(values_of(lines[1]), 2 * ECHOES)


def test_the_spacing_is_unknown_until_the_model_gives_it(tmp_path):
    path = gprmax(tmp_path / "pipe_merged.out")
    assert line_of(path).setup.trace_spacing_m is None
    assert "does not state its trace spacing" in line_of(path).warnings[0]
    (tmp_path / "pipe.in").write_text(
        "#dx_dy_dz: 0.002 0.002 0.002\n#waveform: ricker 1 1.5e9 my_ricker\n"
        "#hertzian_dipole: z 0.040 0.170 0 my_ricker\n#rx: 0.080 0.170 0\n#rx_steps: 0.0101 0 0\n"
    )
    setup = line_of(path).setup
    assert (setup.trace_spacing_m, setup.antenna_mhz, setup.antenna_separation_m) == pytest.approx((0.01, 1500, 0.04))


@pytest.mark.parametrize("way", ["external link", "soft link", "external storage", "virtual"])
def test_no_other_file_is_read(tmp_path, way):
    other, path = str(gprmax(tmp_path / "other.h5")), gprmax(tmp_path / "a.h5")
    with h5py.File(path, "a") as file:
        name = "rxs/rx1/Ez"
        del file[name]
        if way == "external link":
            file[name] = h5py.ExternalLink(other, name)
        elif way == "soft link":
            file["away"], file[name] = h5py.ExternalLink(other, name), h5py.SoftLink("/away")
        elif way == "external storage":
            file.create_dataset(name, (8, 8), "f4", external=[(other, 0, 256)])
        else:
            layout = h5py.VirtualLayout((64, 40), "f4")
            layout[:] = h5py.VirtualSource(other, name, (64, 40))
            file.create_virtual_dataset(name, layout)
    assert "not followed" in reason_for(path)


def test_a_header_that_lies(tmp_path):
    path = gprmax(tmp_path / "a.h5")
    with h5py.File(path, "a") as file:
        del file["rxs/rx1/Ez"]
        file.create_dataset("rxs/rx1/Ez", (1000, 10**9), "f4", chunks=(100, 100))
    assert "more than its" in reason_for(path)


def test_other_hdf5(tmp_path):
    h5py.File(tmp_path / "a.h5", "w").close()
    assert "not gprMax" in reason_for(tmp_path / "a.h5")
