"""The first page's map, and the choice of a base map."""

import json
import re
from io import BytesIO

from PIL import Image
from playwright.sync_api import expect

from tests.frontend.browsing import accessible, follow, press
from underfoot.platform.settings.base_maps import BaseMap

BASE_MAPS = [BaseMap("Photo", "/tiles/{z}/{x}/{y}.png"), BaseMap("Plan", "/tiles/wms", layers="parcels")]


def with_base_maps(route):
    """The shared server has none, so they are put into the page as it arrives."""
    answer, listed = route.fetch(), json.dumps([one.for_leaflet() for one in BASE_MAPS])
    route.fulfill(response=answer, body=re.sub(r'(id="base-maps"[^>]*>)\[\]', rf"\1{listed}", answer.text()))


def test_markers_part_as_the_map_zooms_and_the_base_map_is_remembered(visit, server):
    page = visit("owner")
    project = server.api("post", "projects/", json={"name": "County"}).json()["id"]
    server.api("post", "memberships/", json={"project": project, "username": "owner", "role": "viewer"})
    for name, lon in ("West", 5), ("Near west", 5.02), ("East", 6):
        geometry = {"type": "LineString", "coordinates": [[lon, 52], [lon, 52.001]]}
        server.api("post", "assets/", json={"project": project, "name": name, "kind": "road", "geometry": geometry})
    Image.new("RGB", (1, 1)).save(tile := BytesIO(), "PNG")
    page.route("**/tiles/**", lambda route: route.fulfill(body=tile.getvalue(), content_type="image/png"))
    page.route(f"{server.url}/", with_base_maps)
    page.goto("/")

    markers, tiles = page.locator(".asset-marker .not_assessed"), page.locator("img.leaflet-tile")
    expect(markers).to_have_count(2)
    expect(tiles.first).to_have_attribute("src", re.compile(r"/tiles/\d+/\d+/\d+.png"))
    page.get_by_label("Base map").select_option("Plan")
    page.reload()
    expect(tiles.first).to_have_attribute("src", re.compile("request=GetMap&layers=parcels"))
    accessible(page)
    page.set_viewport_size({"width": 375, "height": 700})
    accessible(page)
    page.set_viewport_size({"width": 1280, "height": 800})

    markers.filter(has_text="2").click()
    expect(markers).to_have_text(["", ""])
    press(page, "Show all")
    expect(markers.filter(has_text="2")).to_be_visible()
    markers.filter(has_not_text="2").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("East")
    follow(page, "County")
    follow(page, "Summary")
    accessible(page)
    with page.expect_download() as arriving:
        press(page, "Download CSV")
    assert arriving.value.path().read_text().count("not_assessed,") == 3
