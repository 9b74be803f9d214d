"""A period as bars: what people were asked above, and what needed nobody below."""

import io
import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta, tzinfo
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from adapters.content import File
from bot.chat.digest.period import Period
from bot.config.model import DAY, HOUR
from bot.i18n import N_
from bot.presentation.language import Gettext
from storage.reports.endings import Count

if TYPE_CHECKING:
    from PIL.ImageDraw import ImageDraw
    from PIL.ImageFont import FreeTypeFont

# A phone shows the picture at about half this size.
WIDTH, HEIGHT = 760, 640
MARGIN, LEFT, RIGHT = 24, 96, 730
MAX_LABELS = 7
INK, MUTED, RULE = "#1f2328", "#59636e", "#d8dde3"
# Machines often have no Chinese font, so the characters of our catalogue are bundled.
FONT = Path(__file__).with_name("fonts") / "chart.otf"


class Panel(NamedTuple):
    title: str
    top: int
    bottom: int
    results: Mapping[str, tuple[str, str]]  # each with its words and its colour


PANELS = (
    Panel(
        N_("Asked a person"),
        190,
        370,
        {
            "approved": (N_("{n} approved"), "#2e9e5b"),
            "denied": (N_("{n} denied"), "#d93f3f"),
            "expired": (N_("{n} expired"), "#f2a93b"),
            "cancelled": (N_("{n} cancelled"), "#9aa4af"),
        },
    ),
    Panel(
        N_("Decided automatically"),
        500,
        586,
        {"allowed": (N_("{n} allowed"), "#3d85d9"), "refused": (N_("{n} denied"), "#8e5bc2")},
    ),
)


def draw(_: Gettext, period: Period, counts: Iterable[Count], zone: tzinfo) -> File:
    from PIL import Image, ImageDraw  # most commands never draw

    start, end = (datetime.fromtimestamp(edge.at, zone) for edge in (period.start, period.end))
    daily = period.seconds > 2 * DAY
    labels, bars = _by_day(start, end, counts) if daily else _by_hour(start, end, counts)

    image = Image.new("RGB", (WIDTH, HEIGHT), "white")
    pen = ImageDraw.Draw(image)
    pen.text((MARGIN, 50), _("Requests per day") if daily else _("Requests per hour"), INK, _font(34), "ls")
    pen.text((MARGIN, 84), f"{start:%m-%d %H:%M} – {end:%m-%d %H:%M} · {zone}", MUTED, _font(22), "ls")
    pitch = (RIGHT - LEFT) / max(len(bars), MAX_LABELS)
    for panel in PANELS:
        _legend(_, pen, panel, sum(bars, Counter()))
        _bars(pen, panel, bars, pitch)
    for index in range(0, len(bars), math.ceil(len(bars) / (MAX_LABELS + 1))):
        pen.text((LEFT + (index + 0.5) * pitch, HEIGHT - 22), labels[index], MUTED, _font(22), "ms")

    png = io.BytesIO()
    image.save(png, "PNG", compress_level=1)
    return File("digest.png", png.getvalue(), "image/png")


def _by_hour(start: datetime, end: datetime, counts: Iterable[Count]) -> tuple[list[str], list[Counter[str]]]:
    first = start.replace(minute=0, second=0, microsecond=0).timestamp()
    hours = [first + n * HOUR for n in range(int((end.timestamp() - first) // HOUR) + 1)]
    bars: list[Counter[str]] = [Counter() for _ in hours]
    for count in counts:
        bars[min(int((count.at - first) // HOUR), len(bars) - 1)][count.result] += count.requests
    return [f"{datetime.fromtimestamp(it, start.tzinfo):%H:%M}" for it in hours], bars


def _by_day(start: datetime, end: datetime, counts: Iterable[Count]) -> tuple[list[str], list[Counter[str]]]:
    days = [start.date() + timedelta(n) for n in range((end.date() - start.date()).days + 1)]
    bars: list[Counter[str]] = [Counter() for _ in days]
    for count in counts:
        day = datetime.fromtimestamp(count.at, start.tzinfo).date()
        bars[(day - days[0]).days][count.result] += count.requests
    return [f"{it:%m-%d}" for it in days], bars


def _legend(_: Gettext, pen: "ImageDraw", panel: Panel, totals: Counter[str]) -> None:
    x, y = float(MARGIN), panel.top - 22
    pen.text((x, y - 34), _(panel.title), INK, _font(27), "ls")
    shown = [it for it in panel.results if totals[it]] or list(panel.results)[:1]
    labels = {it: _(panel.results[it][0]).format(n=f"{totals[it]:,}") for it in shown}
    room = WIDTH - 2 * MARGIN - 36 * len(labels)
    font = _font(min(22, int(22 * room / pen.textlength("".join(labels.values()), _font(22)))))
    for result, label in labels.items():
        pen.rectangle((x, y - 17, x + 16, y - 1), panel.results[result][1])
        pen.text((x + 22, y), label, INK, font, "ls")
        x += 36 + pen.textlength(label, font)


def _bars(pen: "ImageDraw", panel: Panel, bars: Sequence[Counter[str]], pitch: float) -> None:
    tallest = max(1, *(sum(bar[result] for result in panel.results) for bar in bars))
    for y, count in ((panel.top, tallest), (panel.bottom, 0)):
        pen.line((LEFT, y, RIGHT, y), RULE, 2)
        pen.text((LEFT - 10, y), f"{count:,}", MUTED, _font(22), "rm")
    for index, bar in enumerate(bars):
        left, base = LEFT + (index + 0.12) * pitch, float(panel.bottom)
        for result, (_words, colour) in panel.results.items():
            if bar[result] > 0:
                height = max(bar[result] / tallest * (panel.bottom - panel.top), 3)
                pen.rectangle((left, base - height, left + 0.76 * pitch, base), colour)
                base -= height


@cache
def _font(size: int) -> "FreeTypeFont":
    from PIL import ImageFont

    return ImageFont.truetype(FONT, size, layout_engine=ImageFont.Layout.BASIC)
