"""Confirming an address, and replacing a lost password."""

import re

from django.test import Client

from tests.stack import PASSWORD
from underfoot.inspections.accounts import access, second_factor
from underfoot.inspections.models.sign_on import SecondFactor

NEW = {"action": "new", "new_password1": "a long new one", "new_password2": "a long new one"}


def link_in(text):
    return re.search(r"http://testserver(\S+)", text)[1]


def ask(name):
    return Client().post("/sign-in/lost/", {"action": "lost", "name": name}, follow=True)


def test_an_address_is_used_only_once_its_owner_has_opened_the_link(client, manager, admin_client, inbox, deliver):
    client.force_login(manager)
    given = {"action": "address", "address": "new@example.org", "password": PASSWORD}
    assert "incorrectly" in client.post("/account/alerts/", given | {"password": "guess"}).text
    client.post("/account/alerts/", given)
    ask("new@example.org")
    deliver()

    (link,) = map(link_in, inbox.to("new"))
    assert "for another user" in admin_client.get(link, follow=True).text
    assert "Your address is <strong>new@example.org" in client.get(link, follow=True).text
    client.post("/account/alerts/", {"action": "subscribe", "pace": "digest", "kinds": ["survey_done"]})
    assert manager.subscription.pace == "digest" and "survey_done" not in manager.subscription.muted


def test_a_link_sets_the_password_once_and_leaves_the_second_factor(reader, client, inbox, deliver):
    ana = reader("ana")
    key = access.issue_token(ana)
    SecondFactor.objects.create(user=ana, secret=second_factor.new_secret())
    ask("Ana@example.org")
    deliver()

    (link,) = map(link_in, inbox.to("ana"))
    assert "too common" in client.post(link, NEW | dict.fromkeys(list(NEW)[1:], "password")).text
    assert client.post(link + "0", NEW).url == "/sign-in/lost/"
    assert [client.post(link, NEW).url for _ in range(2)] == ["/sign-in/", "/sign-in/lost/"]
    assert access.token_of(key) is None
    assert client.post("/sign-in/", {"username": "ana", "password": "a long new one"}).url == "/sign-in/code/"


def test_asking_tells_nothing_floods_nobody_and_gives_no_password_to_single_sign_on(reader, inbox, deliver):
    reader("ana")
    signed_on = reader("bo")
    signed_on.set_unusable_password()
    signed_on.save()
    answers = {str(*ask(name).context["messages"]) for name in ["nobody", "bo", *["ana"] * 5]}
    deliver()
    assert len(answers) == 1 and len(inbox) == len(inbox.to("ana")) == 3
