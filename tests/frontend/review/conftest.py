from itertools import count

import numpy as np
import pytest

from tests.stack import ROAD
from underfoot.radar.setup import Setup

NUMBERS = count()


class Works:
    """A project of its own on the shared server, with one asset."""

    def __init__(self, server, visit, name):
        self.server, self._visit, self.name = server, visit, name
        self.project = server.api("post", "projects/", json={"name": name}).json()["id"]

    def get(self, path):
        return self.server.api("get", path).json()

    def post(self, path, **data):
        return self.server.api("post", path, json=data).json()

    def member(self, name="", role="inspector", width=1280):
        page = self._visit(self.name + name, width)
        self.post("memberships/", project=self.project, username=self.name + name, role=role)
        return page

    def add_asset(self, kind="road", geometry=ROAD):
        self.asset = self.post("assets/", project=self.project, name="North arm", kind=kind, geometry=geometry)["id"]

    def upload(self, paths, **fields):
        files = [("files", (path.name, path.read_bytes())) for path in paths]
        survey = self.server.api("post", "surveys/", data={"asset": self.asset, **fields}, files=files).json()["id"]
        assert not self.server.wait(f"surveys/{survey}/")["error"]
        return survey

    def add_lines(self, folder, channels=1):
        """100 m of faint, smooth clutter from K0+050, ten traces to the metre, in which a detector finds nothing."""
        from underfoot.simulation.writers import write_rd3

        noise = np.random.default_rng(0).normal(0, 0.002, (1001 * channels, 128))
        noise += 0.002 * np.outer(np.sin(np.arange(len(noise)) / 40), np.sin(0.63 * np.arange(128)))
        lag = (np.arange(128) - 12) / 10
        write_rd3(folder / "line.rd3", [noise + 0.5 * np.cos(6.3 * lag) * np.exp(-2 * lag**2)], Setup(0.25, 0.1, 400))
        with (folder / "line.rad").open("a") as header:
            header.write(f"NUMBER_OF_CH:{channels}\nCH_X_OFFSETS:{' '.join(map(str, range(channels)))}\n")
        survey = self.upload(sorted(folder.glob("line.*")), start_chainage="K0+050", detectors="road_voids")
        return [line["id"] for line in self.get(f"lines/?survey={survey}")["results"]]

    def add_suspects(self, line, how_many):
        """Unreviewed voids 4 m apart, whatever the detectors' weights are."""
        for number in range(how_many):
            self.post("findings/", line=line, label="void", box=[20 + 40 * number, 50, 35 + 40 * number, 70])
        found = [{"id": one["id"], "version": one["version"]} for one in self.defects()]
        assert not self.post("defects/review-many/", defects=found, verdict="unreviewed")["conflicts"]

    def defects(self):
        features = self.get(f"defects/?asset={self.asset}")["features"]
        return [one["properties"] | {"id": one["id"], "geometry": one["geometry"]} for one in features]


@pytest.fixture
def works(server, visit):
    return Works(server, visit, f"reviewer{next(NUMBERS)}")
