"""`underfoot simulate`: write simulated lines with known answers."""

from dataclasses import replace
from pathlib import Path

import click

from underfoot.detectors.catalogue import DETECTORS
from underfoot.platform.cli._training import device_option, torch_device


@click.command(context_settings={"show_default": True})
@click.option("--detector", type=click.Choice(list(DETECTORS)), required=True, help="Whose targets the ground holds.")
@click.option("--output", type=click.Path(file_okay=False, path_type=Path), required=True)
@click.option("--lines", type=click.IntRange(1, 100_000), default=1)
@click.option("--length-m", type=click.FloatRange(1, 1000), help="Of each line; by default, a few targets' worth.")
@click.option("--healthy", is_flag=True, help="Only look-alikes.")
@click.option("--seed", type=click.IntRange(min=0), default=0, help="Of the first line.")
@click.option(
    "--full-wave", is_flag=True, help="Solve Maxwell's equations, for training and evaluation; slow without a GPU."
)
@click.option("--cells-per-wavelength", type=click.FloatRange(10, 60), default=13, help="Of the full-wave solver.")
@click.option(
    "--periods", type=click.FloatRange(8, 100), help="End each trace after so many. Full-wave work grows with its cube."
)
@device_option
def command(
    detector: str,
    output: Path,
    lines: int,
    length_m: float | None,
    healthy: bool,
    seed: int,
    full_wave: bool,
    cells_per_wavelength: float,
    periods: float | None,
    device: str,
) -> None:
    """Write simulated lines as DZT files, each with its answers in a JSON file; or, with --full-wave, as NPZ files."""
    import numpy as np

    from underfoot.simulation.scenes import SCENES
    from underfoot.simulation.surveys import write_line

    if full_wave:
        device = torch_device(device)
        from underfoot.training.full_wave import lay_out, solve
    output.mkdir(parents=True, exist_ok=True)
    for number in range(seed, seed + lines):
        scene = SCENES[detector](np.random.default_rng(number), length_m, healthy=healthy)
        if periods:
            scene.rig = replace(scene.rig, window_ns=min(scene.rig.window_ns, periods * scene.rig.period_ns))
        path = output / f"simulated-{detector}-{number}.{'npz' if full_wave else 'dzt'}"
        if full_wave:
            solve(lay_out(scene, cells_per_wavelength), device).save(path)
        else:
            write_line(path, scene, with_answers=True)
        click.echo(path)
