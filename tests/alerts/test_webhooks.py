"""Every message here is addressed to the test's own receiver."""

import base64
import hashlib
import hmac
import multiprocessing
import time
from contextlib import contextmanager

import pytest
from django.db import connection

from tests.stack import until
from underfoot.errors import InputError
from underfoot.inspections import events
from underfoot.inspections.alerts import deliveries, sender, webhooks
from underfoot.inspections.models.alerts import Delivery, Event
from underfoot.workers import courier

MINUTE = 1 / 1440


@pytest.fixture
def event(road):
    events.record(Event.Kind.SURVEY_FAILED, road.pk, survey=1, name="@channel <!here>", error="It broke.")
    return Event.objects.get(kind=Event.Kind.SURVEY_FAILED)


def test_a_manager_adds_one_whose_messages_verify_with_the_secret_shown_once(
    client, manager, project, receiver, event, deliver, reader
):
    client.force_login(manager)
    page = f"/projects/{project.pk}/alerts/"
    given = {"action": "webhook", "name": "Works", "format": "json", "url": receiver.url, "kinds": ["survey_failed"]}
    secret = client.post(page, given, follow=True).context["new_secret"]
    events.record(Event.Kind.REPORT_READY, event.asset_id, report=1, format="pdf")
    deliver()

    ((_, headers, body),) = receiver.requests
    signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
    signature = hmac.new(base64.b64decode(secret[len("whsec_") :]), signed, hashlib.sha256).digest()
    assert headers["webhook-signature"] == f"v1,{base64.b64encode(signature).decode()}"
    assert [(one["id"], one["values"]["error"]) for one in receiver.bodies()[0]["events"]] == [(event.pk, "It broke.")]
    shown = client.get(page).text + client.get("/api/v1/webhooks/").text
    assert "Sent" in shown and secret not in shown and "/hook" not in shown


def test_a_receiver_that_fails_redirects_and_hangs_gets_the_event_in_the_end(
    hook, receiver, event, deliver, calendar, monkeypatch
):
    faults = []
    for receiver.answer in (500, 307, "hang", 204):
        monkeypatch.setattr(sender, "LIMIT_S", 3 if receiver.answer == "hang" else 30)
        deliver()
        deliver()  # too soon for another try
        faults.append(Delivery.objects.get().error.code)
        calendar.wait(2 * MINUTE)

    assert faults[:3] == ["http_error", "redirected", "timed_out"]
    assert Delivery.objects.values_list("status", "tries").get() == ("sent", 4)
    assert len({(path, headers["webhook-id"], body) for path, headers, body in receiver.requests}) == 1
    assert receiver.bodies()[-1]["events"][0]["id"] == event.pk


def test_one_that_was_given_up_is_kept_and_can_be_sent_again(hook, receiver, event, deliver, admin_client, monkeypatch):
    monkeypatch.setattr(deliveries, "USUAL_TRIES", 1)
    receiver.answer = 503
    deliver()
    (logged,) = admin_client.get("/api/v1/deliveries/", {"status": "failed"}).json()["results"]
    assert (logged["error"], logged["events"]) == ("The receiver answered with the status 503.", [event.pk])

    receiver.answer = 200
    admin_client.post(f"/api/v1/deliveries/{logged['id']}/retry/")
    deliver()
    assert Delivery.objects.get().status == "sent"


@contextmanager
def courier_process():
    """It ends by being killed."""

    def run():
        while True:
            courier.send_alerts()
            time.sleep(0.1)

    connection.close()
    process = multiprocessing.get_context("fork").Process(target=run)
    process.start()
    try:
        yield
    finally:
        process.kill()
        process.join()


@pytest.mark.django_db(transaction=True)
def test_a_hanging_receiver_holds_up_no_mail_and_a_kill_meanwhile_loses_nothing(
    hook, receiver, inbox, reader, event, calendar
):
    reader("ana")
    receiver.answer = "hang"
    with courier_process():
        until(lambda: receiver.requests and Delivery.objects.filter(user__username="ana", status="sent").exists())
    assert hook.deliveries.values_list("status", "error").get() == ("waiting", "")

    receiver.answer = 200
    calendar.wait(3 * MINUTE)
    with courier_process():
        until(hook.deliveries.filter(status="sent").exists)
    assert [body["events"][0]["id"] for body in receiver.bodies()] == [event.pk] * 2
    assert len(inbox) == 1


def test_a_chat_gets_words_that_mention_nobody_and_follows_no_redirect(project, receiver, event, deliver, calendar):
    assert webhooks.create(project, "Chat", "chat", receiver.chat_url, Event.Kind.values).receiver == "Mattermost"
    for receiver.answer in (307, 200):
        deliver()
        calendar.wait(MINUTE)

    assert [path for path, _, _ in receiver.requests] == ["/hooks/token"] * 2
    said = receiver.bodies()[-1]["text"]
    assert "It broke." in said and "channel" in said and "@channel" not in said and "<!here" not in said
    assert Delivery.objects.get().status == "sent"


@pytest.mark.parametrize("format", ["json", "chat"])
def test_a_name_is_judged_by_what_it_resolves_to_when_it_is_used(project, receiver, deliver, settings, format):
    settings.WEBHOOK_NETWORKS = []
    url = receiver.url if format == "json" else receiver.chat_url
    with pytest.raises(InputError, match="not public"):
        webhooks.create(project, "By number", format, url, Event.Kind.values)
    by_name = webhooks.create(project, "By name", format, url.replace("127.0.0.1", "localhost"), Event.Kind.values)
    webhooks.queue_test(by_name)
    deliver()
    assert (Delivery.objects.get().error.code, receiver.connections) == ("not_allowed", 0)


def test_addresses_that_cannot_be_used_are_refused(project, receiver, tmp_path):
    refused = [
        ("json", "hook", "begins with https"),
        ("json", "http://[", "begins with https"),
        ("chat", receiver.chat_url.replace("mmost", "json"), "not the address of a chat service"),
        ("chat", f"{receiver.chat_url}?redirect=yes", "option “redirect”"),
    ]
    for format, url, why in refused:
        with pytest.raises(InputError, match=why):
            webhooks.create(project, "A", format, url, Event.Kind.values)
    assert receiver.connections == 0
