"""Django's settings. Everything that an operator may change is an environment variable, listed in docs/running.md."""

from underfoot.platform.settings.alerts import *  # noqa: F403
from underfoot.platform.settings.logs import *  # noqa: F403
from underfoot.platform.settings.mail import *  # noqa: F403
from underfoot.platform.settings.services import *  # noqa: F403
from underfoot.platform.settings.sign_on import *  # noqa: F403
from underfoot.platform.settings.web import *  # noqa: F403
