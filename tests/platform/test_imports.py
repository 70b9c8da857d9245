"""What is imported at the start costs every run of the command its time, and every idle server its memory."""

import json
import subprocess
import sys

from tests.slabs import line_over, pipes_scene
from tests.stack import apart
from underfoot.simulation.writers import write_dzt

_LISTING = """
import atexit, json, sys
from importlib.metadata import packages_distributions

@atexit.register
def write():
    modules = list(sys.modules)
    installed = packages_distributions().keys() & {name.partition(".")[0] for name in modules}
    with open("imported.json", "w") as file:
        json.dump([*installed, *(name for name in modules if name.startswith("scipy."))], file)
"""
_PARTS = ("fft", "interpolate", "linalg", "ndimage", "optimize", "signal", "sparse", "spatial", "special", "stats")
SCIPY = {f"scipy.{part}" for part in _PARTS}
HEAVY = {
    *("apprise", "authlib", "av", "boto3", "ezdxf", "geopandas", "h5py", "lxml", "onnx", "onnxruntime", "openpyxl"),
    *("pandas", "pikepdf", "pyogrio", "rasterio", "torch", "typst", *SCIPY),
}


def imported_by(code, folder):
    variables = apart() | {"UNDERFOOT_DATA_DIR": str(folder)}
    subprocess.run([sys.executable, "-c", _LISTING + code], env=variables, cwd=folder, check=True)
    return set(json.loads((folder / "imported.json").read_text()))


def test_the_web_server_and_the_worker_start_without_what_only_some_jobs_need(tmp_path):
    code = "import underfoot.platform.wsgi, underfoot.workers.supervisor; underfoot.workers.tasks.preload()"
    imported = imported_by(code, tmp_path)
    assert {"django", "celery", "redis"} <= imported
    assert sorted(imported & HEAVY) == []


def test_the_command_searches_a_line_with_little_but_its_network(tmp_path):
    line = line_over(pipes_scene([(3.0, 0.6)], 6))
    signal = line.signal(0, line.traces)
    write_dzt(tmp_path / "line.dzt", [0.9 * signal / abs(signal).max()], line.setup)
    code = "from underfoot.platform.cli import main; main(['detect', 'line.dzt', '--detector', 'hyperbola'])"
    assert imported_by(code, tmp_path) & {*HEAVY, "celery", "django", "pyproj"} == {"onnxruntime"}


def test_the_list_of_commands_comes_without_their_libraries(tmp_path):
    code = "from underfoot.platform.cli import main; main(['--help'])"
    assert imported_by(code, tmp_path) & {*HEAVY, "celery", "django", "pydantic", "pyproj", "requests"} == set()
