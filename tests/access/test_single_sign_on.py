"""Against an OpenID Connect provider, on loopback."""

import socket
import threading

import pytest
import requests
from django.contrib.auth.models import User
from django.test import Client
from joserfc.jwk import RSAKey

from tests.access.provider import CLIENT_ID, CLIENT_SECRET, Provider
from tests.stack import PASSWORD
from underfoot.inspections.accounts import access, identities


@pytest.fixture(scope="module")
def provider():
    with pytest.MonkeyPatch.context() as patch, Provider() as running:
        patch.setenv("no_proxy", "*")
        threading.Thread(target=running.serve_forever, args=(0.01,)).start()
        yield running
        running.shutdown()


@pytest.fixture
def approve(provider, settings, db):
    """Goes to the provider, signs in there as a subject with these claims, and gives the address that leads back."""
    settings.OIDC_ISSUER, settings.OIDC_NAME, settings.PUBLIC_URL = provider.issuer, "Acme", "http://testserver"
    settings.OIDC_CLIENT_ID, settings.OIDC_CLIENT_SECRET = CLIENT_ID, CLIENT_SECRET
    settings.OIDC_USER_GROUP, settings.OIDC_ADMIN_GROUP = "staff", "it"

    def at_the_provider(client, subject, start="/sign-on/", **claims):
        provider.claims = {"sub": subject, "groups": ["staff"]} | claims
        return requests.get(client.get(start).url, allow_redirects=False).headers["Location"]

    return at_the_provider


@pytest.fixture
def sign_on(approve):
    def whole(subject, client=None, **claims):
        client = client or Client()
        return client.get(approve(client, subject, **claims), follow=True)

    return whole


def who(page):
    return page.context["user"].get_username()


def test_a_first_sign_on_makes_a_user_whom_later_ones_find_by_subject(sign_on):
    page = sign_on("1", start="/sign-on/?next=/account/", preferred_username="Li Na", email="li@example.org")
    assert (who(page), page.request["PATH_INFO"]) == ("Li-Na", "/account/")
    assert (User.objects.get().email, User.objects.get().has_usable_password()) == ("li@example.org", False)

    page = sign_on("1", start="/sign-on/?next=//example.org", email="x@example.org", email_verified=False)
    assert (who(page), page.redirect_chain, User.objects.get().email) == ("Li-Na", [("/", 302)], "")
    assert who(sign_on("2", preferred_username="li na")) == "li-na-2"


def test_groups_give_roles_and_take_them_back(sign_on, project, signed_in):
    def standing(*groups):
        page, user = sign_on("ana", groups=list(groups)), User.objects.get(username="ana")
        return bool(who(page)), user.is_superuser, list(user.memberships.values_list("role", flat=True))

    assert standing("staff", "crew") == (True, False, [])
    signed_in.post(f"/projects/{project.pk}/members/", {"action": "group", "group": "crew", "new_role": "inspector"})
    assert project.memberships.get(user__username="ana").role == "inspector"
    identities.set_group_role(project, "staff", "viewer")
    assert standing("staff", "crew", "it") == (True, True, ["inspector"])
    assert standing("staff") == (True, False, ["viewer"])
    assert standing("crew") == (False, False, [])

    access.set_member(project, "ana", "manager")
    assert standing("staff") == (True, False, ["manager"])


def test_outsiders_and_deactivated_users_stay_out(sign_on, manager):
    assert "not in the group" in sign_on("guest", groups=["guests"]).text
    assert not User.objects.filter(username="guest").exists()
    access.set_active(sign_on("ana").context["user"], False, manager)
    page = sign_on("ana")
    assert not who(page) and "deactivated" in page.text


def test_a_like_name_never_leads_to_an_existing_user_who_must_connect_it_themselves(sign_on, signed_in):
    page = sign_on("7", preferred_username="Manager")
    assert not who(page) and "already exists" in page.text

    assert "incorrectly" in signed_in.post("/account/", {"action": "connect", "password": "guess"}).text
    assert (
        "Continue to Acme" in signed_in.post("/account/", {"action": "connect", "password": PASSWORD}, follow=True).text
    )
    sign_on("7", signed_in)
    assert who(sign_on("7")) == "manager"
    signed_in.post("/account/", {"action": "disconnect", "password": PASSWORD})
    assert not who(sign_on("7", preferred_username="manager"))


def test_an_answer_counts_only_in_the_browser_and_for_the_request_that_asked(approve, client):
    assert not who(Client().get(approve(client, "ana"), follow=True))
    for back in ("/sign-on/return/?error=access_denied", "/sign-on/return/"):
        assert "did not succeed" in client.get(back, follow=True).text
    assert not User.objects.exists()


def test_an_id_token_that_is_not_ours_is_refused(sign_on, provider, monkeypatch):
    for wrong in ({"nonce": "other"}, {"aud": "other"}, {"iss": "https://example.org"}, {"exp": 1}):
        assert "did not succeed" in sign_on("ana", **wrong).text
    monkeypatch.setattr(provider, "signing_key", RSAKey.generate_key(2048))
    assert "did not succeed" in sign_on("ana").text
    assert not User.objects.exists()


def test_groups_may_come_from_the_user_info(sign_on, provider, monkeypatch):
    monkeypatch.setattr(provider, "in_user_info", ["groups"])
    assert sign_on("ana", groups=["it"]).context["user"].is_superuser


def test_passwords_work_while_the_provider_is_away(approve, settings, client, manager):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        settings.OIDC_ISSUER = f"http://127.0.0.1:{closed.getsockname()[1]}"
        assert "Acme does not answer" in client.get("/sign-on/", follow=True).text
    assert client.post("/sign-in/", {"username": "manager", "password": PASSWORD}).url == "/"
