"""Passwords, tokens, users and members, on the pages and in the API."""

import io
import zipfile
from datetime import date

from django.urls import reverse
from django.utils import timezone
from rest_framework.test import APIClient

from tests.stack import PASSWORD
from underfoot.inspections.accounts import access
from underfoot.inspections.models import Token


def test_the_last_manager_cannot_leave(signed_in, project):
    leaving = {"action": "remove", "member": project.memberships.get().pk}
    page = signed_in.post(reverse("members", args=[project.pk]), leaving, follow=True)

    assert "only manager" in page.text
    assert signed_in.delete(f"/api/v1/memberships/{leaving['member']}/").status_code == 400
    assert project.memberships.exists()


def test_a_token_is_shown_once_and_can_be_revoked_only_by_its_owner(signed_in, manager):
    key = signed_in.post("/account/", {"action": "token", "name": "Van"}, follow=True).context["new_token"]
    assert access.token_of(key).user == manager
    assert key not in signed_in.get("/account/").text

    revoking = {"action": "revoke", "token": manager.tokens.get().pk}
    signed_in.force_login(access.create_user("other", PASSWORD))
    signed_in.post("/account/", revoking)
    assert access.token_of(key).user == manager
    signed_in.force_login(manager)
    signed_in.post("/account/", revoking)
    assert access.token_of(key) is None


def test_a_password_changes_only_with_the_old_one(signed_in, manager):
    new = {"action": "password", "new_password1": "a long new one", "new_password2": "a long new one"}
    assert "entered incorrectly" in signed_in.post("/account/", new | {"old_password": "guess"}).text
    assert "was changed" in signed_in.post("/account/", new | {"old_password": PASSWORD}, follow=True).text
    manager.refresh_from_db()
    assert manager.check_password("a long new one")


def test_a_token_is_kept_as_a_hash_and_can_be_revoked(manager):
    def sign_in(password):
        return APIClient().post("/api/v1/auth/token/", {"username": "manager", "password": password})

    assert sign_in("wrong").status_code == 400
    key = sign_in(PASSWORD).json()["token"]
    assert key not in str(Token.objects.values().get())
    client = APIClient(headers={"Authorization": f"Token {key}"})
    assert client.delete(f"/api/v1/tokens/{Token.objects.get().pk}/").status_code == 204
    assert client.get("/api/v1/projects/").status_code == 401


def test_a_token_shows_the_day_on_which_it_was_last_used(manager):
    key = access.issue_token(manager)
    Token.objects.update(last_used_on=date(2020, 1, 1))
    listed = APIClient(headers={"Authorization": f"Token {key}"}).get("/api/v1/tokens/").json()["results"]
    assert [token["last_used_on"] for token in listed] == [str(timezone.localdate())]


def test_an_administrator_adds_users_and_other_administrators(admin_client, admin_user, client, django_user_model):
    admin_client.post("/users/", {"action": "user", "username": "new", "password": PASSWORD})
    assert client.login(username="new", password=PASSWORD)
    assert client.get("/users/").status_code == 404

    new = django_user_model.objects.get(username="new")
    admin_client.post("/users/", {"action": "administrator", "user": new.pk, "to": "true"})
    assert (client.get("/users/").status_code, client.get("/api/v1/users/").status_code) == (200, 200)
    for leaving in ({"is_administrator": False}, {"is_active": False}):
        assert client.patch(f"/api/v1/users/{new.pk}/", leaving, "application/json").status_code == 400


def test_a_reset_password_ends_every_session_and_token(signed_in, admin_client, manager):
    key, resetting = access.issue_token(manager), {"action": "reset", "user": manager.pk, "password": "a long new one"}
    assert "too short" in admin_client.post("/users/", resetting | {"password": "x"}).text
    assert access.token_of(key).user == manager

    admin_client.post("/users/", resetting)
    assert signed_in.get("/").status_code == 302
    assert access.token_of(key) is None
    assert signed_in.login(username="manager", password="a long new one")
    own = {"old_password": "a long new one", "password": PASSWORD}
    assert signed_in.post(reverse("api:password"), own | {"old_password": "x"}).status_code == 400
    assert signed_in.post(reverse("api:password"), own).status_code == 204


def test_a_deactivated_user_has_no_way_in(signed_in, admin_client, manager):
    key = access.issue_token(manager)
    admin_client.post("/users/", {"action": "active", "user": manager.pk, "to": "false"})
    assert signed_in.get("/").status_code == 302
    assert access.token_of(key) is None
    assert not signed_in.login(username="manager", password=PASSWORD)

    assert admin_client.patch(f"/api/v1/users/{manager.pk}/", {"is_active": True}, "application/json").json()[
        "is_active"
    ]
    assert access.token_of(key).user == manager


def test_the_source_is_offered_wherever_the_operator_keeps_it(signed_in, settings):
    archive = zipfile.ZipFile(io.BytesIO(b"".join(signed_in.get("/source/"))))
    assert "underfoot/frontend/urls.py" in archive.namelist()
    settings.SOURCE_URL = "https://example.org/underfoot"
    assert signed_in.get("/source/").url == settings.SOURCE_URL
