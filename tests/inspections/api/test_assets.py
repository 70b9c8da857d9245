import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tests.scenes import point, starting_at


def test_a_change_leaves_the_rest_alone(api, road):
    path = f"/api/v1/assets/{road.pk}/"
    api.patch(path, {"chainage": {"notation": "station", "start": "10+00"}, "minimum_cover_m": 0.5}, format="json")
    api.patch(path, {"chainage": {"against_line": True}}, format="json")
    asset = api.patch(path, {"name": "Renamed"}).json()
    assert (asset["name"], asset["minimum_cover_m"], asset["geometry"]["type"]) == ("Renamed", 0.5, "LineString")
    first = api.get(f"{path}segments/").json()[0]
    assert first["name"].startswith("10+00") and first["start_m"] == pytest.approx(304.8)
    assert first["geometry"]["coordinates"][0][1] == pytest.approx(52.0031456)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"chainage": {"notation": "furlongs"}}, "notation"),
        ({"geometry": {"type": "Point", "coordinates": [5, 52]}}, "not a Point"),
        ({"geometry": {"type": "LineString", "coordinates": [[155000, 463000], [155000, 463100]]}}, "degrees"),
        ({"design": {"depth": 1}}, "depth"),
    ],
)
def test_a_refused_change_names_its_cause_and_keeps_the_segments(api, road, change, cause):
    answer = api.patch(f"/api/v1/assets/{road.pk}/", change, format="json")
    assert answer.status_code == 400 and cause in answer.json()["detail"]
    assert road.segments.count() == 4


def test_structures_come_as_json(api, road):
    def put(name):
        body = {"structures": [{"name": name, "start": "K0+010", "end": "K0+030"}]}
        return api.put(f"/api/v1/assets/{road.pk}/structures/", body, format="json")

    assert [(one["name"], one["end_m"]) for one in put("Mill bridge").json()] == [("Mill bridge", 30)]
    assert put("Mill\0bridge").status_code == 400
    assert road.structures.get().name == "Mill bridge"


def test_a_file_with_no_coordinate_system_is_asked_about(api, project):
    def send(**fields):
        file = SimpleUploadedFile("dike.csv", b"x,y\n155000,463000\n155000,463250\n")
        return api.post(
            "/api/v1/assets/", {"project": project.pk, "name": "Dike", "kind": "embankment", "file": file} | fields
        )

    assert send().json()["code"] == "crs_needed"
    asset = send(crs="EPSG:28992").json()
    assert asset["length_m"] == pytest.approx(250, abs=0.1)
    markers = SimpleUploadedFile("posts.csv", b"chainage,x,y\nK3+000,155000,463000\nK3+200,155000,463200\n")
    api.post(f"/api/v1/assets/{asset['id']}/markers/", {"file": markers, "crs": "EPSG:28992"})
    segments = api.get(f"/api/v1/assets/{asset['id']}/segments/").json()
    assert [round(segment["start_m"]) for segment in segments] == [3000, 3100, 3200]


def alignments(*starts_m):
    line = "<CoordGeom><Line><Start>5700000 500000</Start><End>5700300 500000</End></Line></CoordGeom>"
    listed = "".join(f'<Alignment name="At {at_m}" staStart="{at_m}">{line}</Alignment>' for at_m in starts_m)
    return SimpleUploadedFile("a.xml", f'<LandXML><CoordinateSystem epsgCode="32632"/>{listed}</LandXML>'.encode())


def test_a_files_chainage_comes_and_goes_with_its_line_and_never_replaces_the_users(api, road):
    path = f"/api/v1/assets/{road.pk}/"

    def start_m():
        return round(api.get(f"{path}segments/").json()[0]["start_m"])

    assert api.post(f"{path}geometry/", {"file": alignments(1200, 5000)}).json()["code"] == "layer_needed"
    api.post(f"{path}geometry/", {"file": alignments(1200, 5000), "layer": "At 5000"})
    assert start_m() == 5000
    api.post(f"{path}geometry/", {"file": alignments(1200)})
    assert start_m() == 1200
    api.patch(path, {"geometry": {"type": "LineString", "coordinates": [[5, 52], [5, 52.01]]}}, format="json")
    assert start_m() == 0
    api.post(f"{path}geometry/", {"file": alignments(1200)})
    api.patch(path, {"chainage": {"start": "K7+000"}}, format="json")
    assert start_m() == 7000
    assert "its chainage was not used" in api.post(f"{path}geometry/", {"file": alignments(1200)}).json()["warnings"][0]
    assert start_m() == 7000


def test_a_row_that_is_left_out_is_a_warning_until_the_next_import(api, road):
    path = f"/api/v1/assets/{road.pk}/"
    api.post(f"{path}structures/", {"file": SimpleUploadedFile("a.csv", b"name,from,to\nWeir,5,9\nTotal,,4\n")})
    assert "row 3 was left out" in api.patch(path, {"minimum_cover_m": 0.5}).json()["warnings"][0]
    api.put(f"{path}structures/", {"structures": []}, format="json")
    assert api.get(path).json()["warnings"] == []


def test_a_projects_datum_shift_admits_its_files_and_widens_their_findings(api, project, road, planted):
    def send():
        file = SimpleUploadedFile("axis.csv", b"x,y\n500000,3400000\n500000,3400300\n")
        return api.post(f"/api/v1/assets/{road.pk}/geometry/", {"file": file, "crs": "EPSG:2383"})

    def shift(**record):
        return api.patch(f"/api/v1/projects/{project.pk}/", {"datum_shift": record}, format="json")

    planted(road, [point(100)], positioning=starting_at(0))
    assert "no datum shift" in send().json()["detail"]
    assert shift(crs="EPSG:4326", translation_m=[1, 2, 3], accuracy_m=6).status_code == 400
    assert shift(crs="EPSG:4610", translation_m=[1, 2, 3], accuracy_m=6).json()["datum_shift"]["accuracy_m"] == 6
    assert "good only to 6 m" in send().json()["warnings"][0]
    assert road.defects.get().uncertainty_m == pytest.approx(6, abs=0.05)
