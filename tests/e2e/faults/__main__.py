"""python -m tests.e2e.faults --requests 100000 --kills 100 --database sqlite --seed 1"""

import asyncio
import shutil
import tempfile
import time
from collections import Counter
from pathlib import Path

import click
import uvloop

from tests.e2e.faults.checks import problems
from tests.e2e.faults.run import Run


@click.command(context_settings={"show_default": True})
@click.option("--requests", default=5000, type=click.IntRange(1), help="Besides those decided in chats.")
@click.option("--kills", default=5, type=click.IntRange(0), help="With 0, the servers run on: a soak.")
@click.option("--database", default="sqlite", type=click.Choice(["sqlite", "postgresql"]))
@click.option("--seed", default=1)
def main(requests, kills, database, seed):
    """Drive real servers through faults, then check from the outside what must always hold."""
    folder, started = Path(tempfile.mkdtemp(prefix="nodgate-faults-")), time.monotonic()
    click.echo(f"The home and the logs are in {folder}, and stay there if anything is wrong.")
    run = Run(folder, database, requests, kills, seed)
    found = problems(uvloop.run(_with_progress(run)))
    for name, count in sorted(run.stage.counts.items()):
        click.echo(f"{count:>9,}  {name}")
    memory = run.stage.memory
    tenths = [memory[len(memory) * n // 10 : len(memory) * (n + 1) // 10] for n in range(10)]
    click.echo(f"Most resident MiB in each tenth of the run: {[max(it) for it in tenths if it]}")
    for check, count in Counter(check for check, _ in found).items():
        click.echo(f"FAILED {check}, {count} times:")
        for finding in [finding for name, finding in found if name == check][:10]:
            click.echo(f"  {finding}")
    click.echo(f"{len(found)} problems, in {time.monotonic() - started:.0f} s.")
    if found:
        raise SystemExit(1)
    shutil.rmtree(folder)


async def _with_progress(run):
    playing = asyncio.create_task(run.play())
    while not (await asyncio.wait([playing], timeout=30))[0]:
        click.echo(f"{len(run.traffic.stories):,} requests, {run.stage.counts['kills']} kills")
    return playing.result()


main()
