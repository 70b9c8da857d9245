import os

import numpy as np

from tests.radar.formats import builders as build
from tests.radar.formats.builders import opened, reason_for
from underfoot.radar.reading import open_lines


def names(items):
    return [item.name for item in items]


def in_folder(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def test_a_bad_file_fails_alone(tmp_path):
    build.dzt(tmp_path / "good.dzt")
    build.dt1(tmp_path / "lost.dt1").unlink()
    (tmp_path / "empty.rd3").touch()
    (tmp_path / "notes.txt").write_text("rain")
    os.mkfifo(tmp_path / "pipe.dzt")
    (tmp_path / "loop").symlink_to(tmp_path)
    result = opened(tmp_path, tmp_path / "missing.dzt")
    assert (names(result.lines), result.ignored) == (["good.dzt"], ["notes.txt"])
    assert sorted(map(str, result.failures)) == [
        "empty.rd3: is empty",
        "lost.HD: is only the header of a Sensors & Software DT1 line; its data file is needed too",
        "missing.dzt: does not exist",
        "pipe.dzt: is not a file or a folder",
    ]


def test_one_data_file_gives_its_own_lines_and_finds_side_files_in_any_case(tmp_path):
    build.dzt(tmp_path / "other.dzt")
    path = build.mala(tmp_path / "Линия 1.v2.RD3")
    path.with_suffix(".rad").rename(tmp_path / "линия 1.V2.Rad")
    (tmp_path / f"{path.name}.cor").write_text(build.cor_row())
    assert names(build.line_of(path).files) == [path.name, "линия 1.V2.Rad", f"{path.name}.cor"]


def test_side_files_may_be_named_with_their_data_file_but_not_alone(tmp_path):
    path = build.dt1(tmp_path / "a.dt1")
    result = opened(path.with_suffix(".HD"), path, path)
    assert (names(result.lines), result.failures) == (["a.dt1"], [])
    assert "only the header" in reason_for(path.with_suffix(".HD"))


def test_the_same_stem_in_different_folders(tmp_path):
    first, second = (
        build.dt1(in_folder(tmp_path / day / "x/a.dt1"), header={"STEP SIZE USED": step})
        for day, step in (("mon", 0.1), ("tue", 0.2))
    )
    for paths in ([tmp_path], [first, second], [first.parent, second.parent], [tmp_path, first]):
        found = [(line.name, line.setup.trace_spacing_m) for line in opened(*paths).lines]
        assert found == [("mon/x/a.dt1", 0.1), ("tue/x/a.dt1", 0.2)]


def test_a_picture_among_vendor_files_is_not_silently_a_line(tmp_path):
    data, sketch = build.dzt(tmp_path / "a.dzt"), build.picture(in_folder(tmp_path / "photos/site.png"))
    result = opened(tmp_path)
    assert (names(result.lines), result.ignored) == (["a.dzt"], ["photos/site.png"])
    assert "came with radar files" in opened(data, sketch).lines[1].warnings[0]
    assert names(opened(sketch.parent).lines) == ["site.png"]


def test_a_folder_with_nothing_to_read(tmp_path):
    assert reason_for(tmp_path) == "holds no radar files"


def test_an_archive_from_a_mac_with_another_inside(tmp_path):
    path = build.dt1(tmp_path / "a.dt1")
    inner = build.zipped(tmp_path / "inner.zip", {"b.dzt": build.dzt(tmp_path / "b.dzt")})
    members = {
        "Site/": b"",
        "Site/LINE.dt1": path,
        "Site\\line.hd": path.with_suffix(".HD"),
        "__MACOSX/Site/._LINE.dt1": b"\0\5\26\7",
        "Site/.DS_Store": b"\0",
        "Site/More.ZIP": inner,
    }
    with open_lines([build.zipped(tmp_path / "all.Zip", members)]) as result:
        assert (names(result.lines), result.failures, result.ignored) == (
            ["Site/LINE.dt1", "Site/More.ZIP/b.dzt"],
            [],
            [],
        )
        np.testing.assert_array_equal(build.values_of(result.lines[0]), build.ECHOES)
    assert not result.lines[0].files[0].exists()


def test_fixes_keep_their_elevation(real_data):
    with open_lines([real_data / "raw/mala-tencol-gps", real_data / "raw/ss-flagogna-gps-grid/XLINE004.DT1"]) as opened:
        from_cor, from_gga = (line.fixes.elevation_m for line in opened.lines)
    assert from_cor[:2].tolist() == [2663.65, 2663.61]
    assert 120 < np.median(from_gga) < 192
