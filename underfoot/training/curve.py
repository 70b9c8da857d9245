"""A picture of what each threshold would give."""

from pathlib import Path
from typing import Any

from underfoot.errors import InputError


def draw_curves(curves: dict[str, list[dict[str, Any]]], threshold: float, path: Path) -> None:
    try:
        from matplotlib.figure import Figure
    except ImportError as error:
        raise InputError("Drawing the curve needs the train extra; --json gives its points without it") from error

    on_photos = any("false_alarms_per_photo" in points[0] for points in curves.values())
    rate = "false_alarms_per_photo" if on_photos else "false_alarms_per_km"
    figure = Figure((12, 3.8), layout="constrained")
    panels = dict(
        zip(
            [("recall", "precision"), ("threshold", "f1"), ("threshold", rate)],
            figure.subplots(1, 3),
            strict=True,
        )
    )
    for (across, up), panel in panels.items():
        for colour, (name, points) in enumerate(curves.items()):
            if up in points[0]:
                panel.plot(
                    [point[across] for point in points], [point[up] for point in points], f"C{colour}.-", label=name
                )
        panel.set(xlabel=across, ylabel=up.replace("_", " "), visible=panel.has_data())
        if panel.has_data():
            panel.legend()
        if across == "threshold":
            panel.axvline(threshold, color="grey", linestyle=":")
    try:
        figure.savefig(path, format="png", dpi=100)
    except OSError as error:
        raise InputError("{}: {}", path, error.strerror) from error
