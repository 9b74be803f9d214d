from adapters import PLATFORMS

FAKED = [name for name in PLATFORMS if name != "matrix"]  # that one meets a real server, in tests/real
