"""The config that an empty home gets. It is also the reference: every key is in it."""

from importlib.resources import files
from zoneinfo import available_timezones

STARTER = files(__package__).joinpath("starter.yaml").read_text(encoding="utf-8")


def starter_for_this_machine() -> str:
    """In the machine's own time zone, if that has a name."""
    from tzlocal import get_localzone_name

    try:
        zone = get_localzone_name()
    except (LookupError, ValueError, OSError):  # the machine's settings contradict each other
        return STARTER
    return (
        STARTER.replace("timezone: UTC", f"timezone: {zone}", 1) if zone in available_timezones() else STARTER
    )
