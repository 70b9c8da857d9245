"""Every route of the pages and the API, as nobody, as a user of another project, and in each role."""

import re
from base64 import b64encode

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import transaction
from django.urls import reverse
from rest_framework.test import APIClient

from tests.access.routes import LEAST_ROLE, ROLES, every_route
from tests.stack import PASSWORD
from underfoot.inspections.accounts import access
from underfoot.inspections.models import Role

NOT_READY = {"healthz": 503, "api:model-file": 400}  # There is no worker here, and the model was never trained.
NOT_READY |= {"api:photo-values": 400, "api:finding-view": 400}  # The photo is not thermal; the finding is on a line.


def caller(role, project):
    if role == "nobody":
        return None
    user = access.create_user(f"the-{role}", PASSWORD, is_administrator=role == "administrator")
    if role == "outsider":
        access.create_project(user, "Elsewhere")
    elif role != "administrator":
        access.set_member(project, user.username, role)
    return user


def address(route, records):
    kind = "drafts" if route.name == "draft" else route.pattern.split("/")[0]
    if kind == "findings" and not route.name.startswith("api:"):  # A finding's page is that of its defect.
        kind = "defects"
    if "collection" in route.parameters:
        known = {"collection": "defects", "pk": records["defects"].pk}
        return reverse(route.name, kwargs={name: known[name] for name in route.parameters})
    project, road = records["projects"].pk, records["assets"].pk
    query = {
        "segment": {"panel": road},
        "photo-panel": {"panel": road},
        "api:defect-near": {"lon": 5, "lat": 52},
        "api:learning-data-set": {"detector": "road_voids"},
        "api:slice-nearest": {"x": 5, "y": 52, "depth_m": 1},
        "api:finding-view": {"photo": records["photos"].pk},
        "api:map-place": {"q": 50},
        "api:survey-compare": {"earlier": records["drafts"].pk},
        "api:rule-set-in-force": {"project": project, "kind": "road"},
        **{f"api:{name}-list": {"project": project} for name in ("audit", "membership")},
    }
    known = {name: records[kind].pk if name == "pk" else 0 for name in route.parameters}
    return reverse(route.name, kwargs=known, query=query.get(route.name))


def sent(route, records):
    """What a request that names its records in its body needs, to get as far as the check of the role."""
    project, road, line = (records[kind].pk for kind in ("projects", "assets", "lines"))
    if route.name == "api:survey-list":
        return {"data": {"asset": road, "files": [SimpleUploadedFile("a.dzt", b"")]}, "format": "multipart"}
    if route.name == "api:model-import":
        return {"data": {"project": project, "file": SimpleUploadedFile("a.zip", b"-")}, "format": "multipart"}
    if route.name == "api:core-table":
        return {"data": {"asset": road, "file": SimpleUploadedFile("a.csv", b"-")}, "format": "multipart"}
    if route.name == "api:transfer-list":
        metadata = f"survey {b64encode(b'%d' % records['drafts'].pk).decode()},filename Yy5kenQ="
        return {"headers": {"Upload-Length": "1", "Upload-Metadata": metadata}}
    bodies = {
        "api:asset-list": {"project": project, "name": "Mine", "kind": "road"},
        "api:membership-list": {"project": project, "username": "manager", "role": "manager"},
        "api:group-role-list": {"project": project, "group": "crew", "role": "viewer"},
        "api:webhook-list": {"project": project, "name": "A", "url": "http://localhost/"},
        "api:core-list": {"asset": road, "chainage": "K0+010", "depths_m": {"asphalt_m": 0.1}},
        "api:layer-correction-list": {"line": line, "measure": "asphalt_m", "kind": "erased", "points": []},
        "api:report-list": {"asset": road, "format": "csv"},
        "api:rule-set-list": {"project": project, "kind": "road", "rules": None},
        "api:model-list": {"project": project, "detector": "road_voids"},
        "api:utility-run-list": {"asset": road, "frame": "globe", "points": [[5, 52.001], [5, 52.002]]},
        "api:sign-off-list": {"asset": road, "name": "A"},
        "api:checked-stretch-list": {"line": line},
        "api:survey-drafts": {"asset": road},
        "api:finding-list": {"line": line, "label": "void", "box": [5, 5, 9, 9]},
        "api:defect-assign": {"defects": [records["defects"].pk], "order_number": "1"},
        "api:asset-assign": {"defects": [records["defects"].pk], "order_number": "1"},
        "api:defect-review-many": {"defects": [{"id": records["defects"].pk}], "verdict": "confirmed"},
    }
    return {"data": bodies.get(route.name, {}), "format": "json"}


def ask(user, route, records):
    """Whatever it changes is taken back."""
    with transaction.atomic():
        client = APIClient()
        if user and route.name.startswith("api:"):
            client.credentials(HTTP_AUTHORIZATION=f"Token {access.issue_token(user)}")
        elif user:
            client.force_login(user)
        own = {"tokens": user.tokens.first() if user else records["projects"], "users": user or records["projects"]}
        options = {} if route.method == "get" else sent(route, records)
        answer = getattr(client, route.method)(address(route, records | own), **options)
        transaction.set_rollback(True)
    return answer


def is_refused(route, answer, role):
    if role == "nobody":
        return answer.status_code == 401 or answer.get("Location", "").startswith("/sign-in/?next=")
    if route.name == "api:features-items":
        return answer.json()["features"] == []
    if route.method == "get" and not route.parameters and answer.get("Content-Type") == "application/json":
        listed = answer.json()
        if route.name == "api:project-list":
            listed = [one for one in listed["results"] if one["name"] != "Elsewhere"]
        if listed == [] or (isinstance(listed, dict) and listed.get("count") == 0):
            return True
    return answer.status_code == 404 or (
        answer.status_code == 403 and LEAST_ROLE[route.method, route.name] == ROLES[-1]
    )


def test_every_route_is_known():
    assert {(route.method, route.name) for route in every_route()} == set(LEAST_ROLE)


def faults_of(route, answer, role, names):
    least = LEAST_ROLE[route.method, route.name]
    is_allowed = ROLES.index(role) >= ROLES.index(least)
    if is_allowed == is_refused(route, answer, role):
        yield "is refused" if is_allowed else "is let in"
    is_error = answer.status_code >= (400 if is_allowed and route.method == "get" else 500)
    if is_error and answer.status_code != NOT_READY.get(route.name):
        yield "gets an error"
    if role in ROLES[:2] and not answer.streaming and any(name.encode() in answer.content for name in names):
        yield "learns a name"
    if "default-src 'none'" not in answer["Content-Security-Policy"]:
        yield "gets no content security policy"
    if is_allowed and least in Role.values and not re.search("private|no-store", answer.get("Cache-Control", "")):
        yield "gets what a proxy may keep for others"


def test_each_route_opens_to_its_role_and_to_none_below(records, project, road):
    users = {role: caller(role, project) for role in ROLES}
    faults = []
    for route in (one for one in every_route() if one.name != "metrics"):  # which has a token, and no role
        least = LEAST_ROLE[route.method, route.name]
        for role in ROLES[: max(ROLES.index(least), ROLES.index("viewer")) + 1]:
            answer = ask(users[role], route, records)
            asked = f"{route.method} {route.name} ({answer.status_code}): {role}"
            faults += [f"{asked} {fault}" for fault in faults_of(route, answer, role, [project.name, road.name])]
    assert not faults, "\n".join(faults)


@pytest.mark.parametrize(("role", "expected"), [("outsider", set()), ("viewer", {"digs", "report"})])
def test_the_pages_forms_obey_the_roles_too(records, signed_in, project, role, expected):
    of_records = [route for route in every_route() if route.parameters and not route.name.startswith("api:")]
    pages = [signed_in.get(address(route, records)) for route in of_records]
    offered = [(page.request["PATH_INFO"], key) for page in pages if page.context for key in page.context["forms"]]
    signed_in.force_login(caller(role, project))

    assert len(offered) > 20
    assert {key for path, key in offered if signed_in.post(path, {"action": key}).status_code != 404} == expected


def test_an_inspector_may_delete_a_draft(records, client, project):
    client.force_login(caller("inspector", project))
    assert client.delete(f"/api/v1/surveys/{records['drafts'].pk}/").status_code == 204
