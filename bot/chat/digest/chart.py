"""A period as bars: what people were asked above, and what needed nobody below.

It holds only digits, which Pillow's own font can draw. Its legend is in the message, translated.
"""

import io
import math
from collections import Counter
from datetime import datetime, tzinfo

from adapters.content import File
from bot.chat.digest.period import Period
from bot.config.model import DAY, HOUR
from bot.presentation.language import Gettext
from storage.stats import SLOT

WIDTH, HEIGHT = 720, 320
LEFT, RIGHT = 84, 700
MAX_BARS = 26
# The top and the bottom of each panel, and its results with their colours.
PANELS = (
    (20, 180, {"approved": "#2e9e5b", "denied": "#d93f3f", "expired": "#f2a93b"}),
    (210, 280, {"allowed": "#3d85d9", "refused": "#8e5bc2"}),
)
INK, RULE = "#444444", "#d0d0d0"


def legend(_: Gettext) -> str:
    return _("Chart: 🟩 approved 🟥 denied 🟧 expired 🟦 allowed automatically 🟪 denied automatically")


def draw(period: Period, counts: Counter[tuple[int, str]], zone: tzinfo) -> File:
    from PIL import Image, ImageDraw, ImageFont  # most commands never draw

    start, span = period.start.slot, max(period.end.slot - period.start.slot, 0) + SLOT
    step = SLOT if span <= MAX_BARS * SLOT else int(math.ceil(span / MAX_BARS / HOUR) * HOUR)
    bars: list[Counter[str]] = [Counter() for _ in range(math.ceil(span / step))]
    for (slot, result), count in counts.items():
        bars[(slot - start) // step][result] += count

    image = Image.new("RGB", (WIDTH, HEIGHT), "white")
    pen, font = ImageDraw.Draw(image), ImageFont.load_default(16)
    pitch = (RIGHT - LEFT) / max(len(bars), 8)
    for top, bottom, colours in PANELS:
        tallest = max(1, *(sum(bar[result] for result in colours) for bar in bars))
        for y, label in ((top, tallest), (bottom, 0)):
            pen.line((LEFT, y, RIGHT, y), RULE)
            pen.text((LEFT - 8, y), str(label), INK, font, "rm")
        for index, bar in enumerate(bars):
            x, base = LEFT + index * pitch, float(bottom)
            for result, colour in colours.items():
                if bar[result]:
                    height = max(bar[result] / tallest * (bottom - top), 2)
                    pen.rectangle((x + 2, base - height, x + pitch - 2, base), colour)
                    base -= height
    for index in range(0, len(bars), math.ceil(len(bars) / 5)):
        at = datetime.fromtimestamp(start + index * step, zone)
        label_text = f"{at:%m-%d %H:%M}" if span > 2 * DAY else f"{at:%H:%M}"
        pen.text((LEFT + index * pitch, HEIGHT - 30), label_text, INK, font, "ma")

    png = io.BytesIO()
    image.save(png, "PNG", compress_level=1)
    return File("digest.png", png.getvalue(), "image/png")
