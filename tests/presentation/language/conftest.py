from tests.web.conftest import link, visitor  # noqa: F401
