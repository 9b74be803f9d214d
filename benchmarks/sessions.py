"""Cards on recorded coding sessions. SESSIONS names a folder of Claude Code's or Codex's logs."""

import os
import time
from collections import Counter
from pathlib import Path

from benchmarks.measure import report
from bot.config.load import parse_config
from bot.replay.report import replay
from bot.replay.transcripts import read_transcripts

CONFIG = "people: {{p: {{}}}}\nagents: {{a: {{approvers: [p], profile: {}}}}}"


async def sessions():
    if not (folder := os.environ.get("SESSIONS")):
        report("Recorded sessions", "skipped: set SESSIONS to a folder of logs")
        return
    calls = read_transcripts(Path(folder).expanduser(), "a", Counter())
    if not calls:
        raise SystemExit(f"{folder} holds no log of Claude Code or Codex.")
    start = time.process_time()
    default = replay(parse_config(CONFIG.format("balanced")), calls, Counter())
    seconds = time.process_time() - start
    trusted = replay(parse_config(CONFIG.format("trusted")), calls, Counter())
    report(f"Low, of {len(calls):,} recorded calls", f"{default.low / len(calls):.1%}")
    for name, cards in (
        ("by default", default.asked_after),
        ("taking the widest grant", default.asked_with_grants),
        ("with profile: trusted", trusted.asked_after),
    ):
        report(f"Cards per 100 calls, {name}", f"{100 * cards / len(calls):.2f}")
    report("Replaying 100,000 such calls, in processor time", f"{seconds * 100_000 / len(calls):.1f} s")
