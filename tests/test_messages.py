import copy
import gettext
import pickle

import numpy as np
import pytest

from underfoot import messages, units
from underfoot.errors import InputError
from underfoot.messages import Message, about, code_of, joined, split

GAP = Message("track_gaps", "The gap is {:,.0f m} long, at trace {:,}.", np.float32(304.8), np.int64(12000))


def test_a_message_is_an_english_sentence_in_metres_whatever_unit_it_is_made_in():
    with units.using(units.FOOT):
        made = about("2 m.dzt", GAP)
        assert made == "2 m.dzt: The gap is 305 m long, at trace 12,000."
        assert str(made) == f"{made}" == "2 m.dzt: The gap is 1,000 ft long, at trace 12,000."
    assert str(made) == made and made.code == "track_gaps" and split(made) == ("2 m.dzt", GAP)


def test_a_catalogue_translates_each_part_and_never_a_name():
    class Dutch(gettext.NullTranslations):
        def gettext(self, message):
            known = {GAP.template: "Bij trace {1} mist {0:.0f m}.", "is empty": "is leeg"}
            return known.get(message, message)

    said = joined([about("is empty", GAP), InputError("is empty", about="b").message, "as stored"])
    token = messages.language.set(Dutch())
    try:
        assert str(said) == "is empty: Bij trace 12000 mist 305 m.; b: is leeg; as stored"
    finally:
        messages.language.reset(token)


@pytest.mark.parametrize("text", ["{0.__class__}", "{", "{:m}"])
def test_users_text_is_never_a_template(text):
    with units.using(units.FOOT):
        assert str(InputError(text)) == str(InputError("{}", text)) == text
        assert str(InputError(InputError(text), about=text)) == f"{text}: {text}"


def test_a_copy_keeps_its_code_and_values():
    for again in (copy.deepcopy(GAP), pickle.loads(pickle.dumps(InputError(GAP))).message):
        assert (again, again.code, again.values) == (GAP, "track_gaps", GAP.values)
    assert code_of("plain") == ""
