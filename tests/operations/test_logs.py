"""What the log's lines hold, and what they never do."""

import io
import json
import logging

import pytest

from tests.scenes import body, starting_at
from tests.stack import PASSWORD
from underfoot.inspections.jobs import log_fields
from underfoot.platform.logs import JsonLines, PlainLines

log = logging.getLogger("underfoot.tests")


@pytest.fixture
def logged(caplog):
    """Call it with a formatter. It gives the text of all that is logged from then on."""
    handler = logging.StreamHandler(io.StringIO())
    caplog.set_level(logging.DEBUG, "underfoot")
    logging.getLogger().addHandler(handler)

    def begin(formatter):
        handler.setFormatter(formatter)
        return handler.stream

    yield begin
    logging.getLogger().removeHandler(handler)


def test_jobs_and_requests_name_their_survey_and_no_secret(logged, road, planted, client, manager):
    stream = logged(JsonLines())
    survey = planted(road, [body(200, 220)], positioning=starting_at(0))
    token = client.post("/api/v1/auth/token/", {"username": "manager", "password": PASSWORD}).json()["token"]
    answer = client.get(f"/api/v1/surveys/{survey.pk}/?key={token}", headers={"Authorization": f"Token {token}"})

    *others, last = map(json.loads, stream.getvalue().splitlines())
    jobs = [line for line in others if "job" in line]
    assert {(line["job"].partition(":")[0], line["survey"]) for line in jobs} == {
        (kind, survey.pk) for kind in ("survey", "runitem", "analysisresult")
    }
    expected = {"request": answer["X-Request-ID"], "method": "GET", "status": 200, "user": manager.pk}
    assert last.items() >= (expected | {"survey": survey.pk}).items() and "job" not in last
    assert token not in stream.getvalue() and PASSWORD not in stream.getvalue()


@pytest.mark.parametrize("formatter", [JsonLines, PlainLines])
def test_secrets_are_masked_in_messages_and_tracebacks(logged, monkeypatch, formatter):
    stream, secret = logged(formatter()), "-".join(["correct", "horse", "battery"])
    for text in (f"redis://:p@{secret}@redis:6379/0", f"host=db password={secret}", f"Authorization: Token {secret}"):
        log.error("Cannot use %s", text, exc_info=OSError(text), extra={"request": secret})
    monkeypatch.setenv("UNDERFOOT_S3_SECRET_KEY", secret)
    log.error("The key %s was refused", secret)
    assert "horse" not in stream.getvalue() and "redis://:***@redis:6379/0" in stream.getvalue()


def test_a_files_name_cannot_forge_a_line_at_a_terminal(logged):
    stream = logged(PlainLines())
    with log_fields.about(survey=7):
        log.warning("%s cannot be read", "路基\n2027-01-01 ERROR \x1b[2J.dzt")
    (line,) = stream.getvalue().splitlines()
    assert line.endswith(r"WARNING underfoot.tests: 路基\n2027-01-01 ERROR \x1b[2J.dzt cannot be read survey=7")
