from tests.chat.commands.conftest import talk  # noqa: F401
from tests.web.conftest import link, visitor  # noqa: F401
