"""A second factor holds on every way in; tokens that expire, and that only read."""

import re

import pyotp
import pytest
from django.core.management import call_command
from django.test import Client
from django.utils import timezone

from tests.stack import PASSWORD
from underfoot.inspections.accounts import access, second_factor
from underfoot.inspections.models.audit import AuditEntry

SECRET = pyotp.random_base32()
ACCOUNT = {"username": "manager", "password": PASSWORD}


def code(steps=0, secret=SECRET):
    return pyotp.TOTP(secret).at(timezone.now(), counter_offset=steps)


def token(address="192.0.2.1", **more):
    return Client().post("/api/v1/auth/token/", ACCOUNT | more, REMOTE_ADDR=address)


def with_key(key):
    return Client(headers={"Authorization": f"Token {key}"})


@pytest.fixture
def recovery(manager, calendar):
    codes = second_factor.turn_on(manager, SECRET, code())
    calendar.wait(1)
    return codes


def test_it_is_turned_on_with_the_password_and_a_code_and_off_with_both(signed_in, manager):
    page, key = "/account/second-factor/", access.issue_token(manager)
    secret = re.search(r'id="secret">(\w+)', signed_in.get(page).text)[1]
    on = {"action": "on", "password": PASSWORD, "first_code": code(secret=secret)}
    assert "incorrectly" in signed_in.post(page, on | {"password": "guess"}).text
    assert "not the app" in signed_in.post(page, on | {"first_code": "abc"}).text
    codes = signed_in.post(page, on, follow=True).context["recovery_codes"]

    assert len(codes) == 10 and codes[0] not in signed_in.get(page).text
    assert with_key(key).get("/api/v1/projects/").status_code == 200
    assert "code is wrong" in signed_in.post(page, {"action": "off", "password": PASSWORD, "code": "abc"}).text
    signed_in.post(page, {"action": "off", "password": PASSWORD, "code": codes[0]})
    assert token().status_code == 200


def test_the_page_signs_nobody_in_before_the_code(recovery, client):
    assert client.post("/sign-in/?next=/account/", ACCOUNT).url == "/sign-in/code/"
    assert (client.get("/account/").status_code, client.get("/api/v1/projects/").status_code) == (302, 401)
    assert "code is wrong" in client.post("/sign-in/code/", {"action": "code", "code": code(5)}).text
    assert not AuditEntry.objects.filter(action="sign_in.succeeded").exists()

    typed = f"{code()[:3]} {code()[3:]}"
    assert client.post("/sign-in/code/", {"action": "code", "code": typed}).url == "/account/"
    assert client.get("/account/").status_code == 200
    assert Client().post("/sign-in/code/", {"action": "code", "code": code(1)}).url == "/sign-in/"


def test_a_password_that_was_replaced_meanwhile_is_not_finished_with_a_code(recovery, client, manager):
    client.post("/sign-in/", ACCOUNT)
    access.reset_password(manager, "a long new one")
    assert client.post("/sign-in/code/", {"action": "code", "code": code()}).url == "/sign-in/"


def test_the_token_route_needs_the_code_and_takes_each_once(recovery, manager):
    assert token().json()["code"] == "code_needed"
    assert token(password="guess", code=code()).json()["code"] == "invalid"
    assert not manager.tokens.exists()
    for one in (code(), recovery[3].upper()):
        assert [token(code=one).status_code for _ in range(2)] == [200, 400]


def test_codes_cannot_be_guessed_from_many_addresses(recovery):
    assert [token(f"203.0.113.{n}", code=code(9 + n)).status_code for n in range(6)] == [400] * 5 + [429]
    assert token(code=code()).status_code == 429


def test_a_lost_one_is_removed_by_an_administrator_or_on_the_server(recovery, manager, admin_client):
    admin_client.post("/users/", {"action": "second_factor", "user": manager.pk})
    assert token().status_code == 200
    second_factor.turn_on(manager, SECRET, code())
    call_command("removesecondfactor", "manager")
    assert token().status_code == 200


def test_a_token_works_through_its_last_day(manager, calendar):
    assert token(expires_on=calendar.day(-1)).status_code == 400
    client = with_key(token(expires_on=calendar.day(1)).json()["token"])
    statuses = []
    for _ in range(3):
        statuses.append(client.get("/api/v1/projects/").status_code)
        calendar.wait(1)
    assert statuses == [200, 200, 401]


def test_a_read_only_token_changes_nothing(signed_in, project):
    made = signed_in.post("/account/", {"action": "token", "name": "QGIS", "is_read_only": "on"}, follow=True)
    client, path = with_key(made.context["new_token"]), f"/api/v1/projects/{project.pk}/"
    assert client.get(path).status_code == 200
    refused = [client.post("/api/v1/projects/", {"name": "Mine"}), client.patch(path), client.delete(path)]
    assert {answer.status_code for answer in refused} == {403}
