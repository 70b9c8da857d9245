"""The one error that users are meant to see."""

from typing import Any, cast

from underfoot import messages


class InputError(ValueError):
    """Something that the user supplied cannot be used. The message is one line: what it was, and why.

    Give it a template with its values, a `Message`, or an error to pass on. `about` names the file.
    """

    code = "invalid"

    def __init__(self, cause: "str | InputError", *values: Any, about: Any = None) -> None:
        text = cause.message if isinstance(cause, InputError) else cause
        is_worded = isinstance(text, messages.Message) and bool(text.code or text.values)  # A phrase is a template.
        message = cast(messages.Message, text) if is_worded else messages.Message(self.code, text, *values)
        self.message: messages.Message = message if about is None else messages.about(about, message)
        super().__init__(self.message)
