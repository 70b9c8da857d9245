"""How a line was recorded."""

from dataclasses import asdict, dataclass, replace


@dataclass(frozen=True)
class Setup:
    """How a line was recorded, as a file states, a user enters or the signal shows. None is unknown."""

    sample_interval_ns: float | None = None
    trace_spacing_m: float | None = None
    antenna_mhz: float | None = None
    antenna_separation_m: float | None = None
    antenna_height_m: float | None = None
    time_zero_ns: float | None = None  # when the pulse left the antenna, after sample 0; never taken from a header
    velocity_m_per_ns: float | None = None  # in the ground; never taken from a header

    def overridden_by(self, other: "Setup") -> "Setup":
        """This setup, with every value that `other` knows put in its place."""
        return replace(self, **{name: value for name, value in asdict(other).items() if value is not None})
