from importlib import import_module

from adapters import PLATFORMS

FAKED = [name for name in PLATFORMS if name != "matrix"]  # that one meets a real server, in tests/real


def fake_of(name):
    return getattr(import_module(f"tests.fakes.{name}"), f"Fake{name.capitalize()}")
