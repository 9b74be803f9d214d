"""The recipes' shell steps, run as their runners would run them, against the config in the docs."""

import asyncio
import json
import os
import re
import shutil
import subprocess
from pathlib import Path
from string import Template

import pytest
import yaml

from bot.audit import jws
from tests.harness import NODGATE

ROOT = Path(__file__).parents[3]
GITHUB, GITLAB = ROOT / "examples/github_actions.yml", ROOT / "examples/gitlab_ci.yml"
TAG = "v4.2$(touch${IFS}ran)"  # a name that git allows


class Runner:
    """Each job gets a fresh checkout, whose deploy.sh only leaves a mark."""

    def __init__(self, nodgate):
        self.folder, self.url, self.token = nodgate.folder, nodgate.url, nodgate.token("pipeline")

    def shell(self, job, script, env):
        checkout = self.folder / job
        checkout.mkdir(exist_ok=True)
        (checkout / "deploy.sh").write_text('#!/bin/sh\necho "token:$NODGATE_TOKEN" >> deployed\n')
        (checkout / "deploy.sh").chmod(0o755)
        env = env | {"PATH": f"{Path(NODGATE).parent}:{os.environ['PATH']}", "HOME": str(checkout)}
        return subprocess.run(["bash", "-e", "-c", script], cwd=checkout, env=env, timeout=60).returncode


class GitHub(Runner):
    link = "https://github.com/acme/api/actions/runs/7"

    def __init__(self, nodgate):
        super().__init__(nodgate)
        github = {"repository": "acme/api", "ref_name": TAG, "sha": "0c1d", "run_id": "7"}
        self.known = {f"github.{name}": it for name, it in github.items()}
        self.known |= {"github.server_url": "https://github.com", "vars.NODGATE_URL": self.url}
        self.known["secrets.NODGATE_TOKEN"] = self.token

    def expand(self, values):
        return {k: re.sub(r"\${{ (\S+) }}", lambda it: self.known[it[1]], v) for k, v in values.items()}

    def run(self, name):
        workflow = yaml.safe_load(GITHUB.read_text())
        job, output = workflow["jobs"][name], self.folder / "output"
        files = {"GITHUB_OUTPUT": str(output), "GITHUB_STEP_SUMMARY": str(self.folder / "summary")}
        for step in (it for it in job["steps"] if "run" in it):
            output.write_text("")
            if code := self.shell(
                name, step["run"], self.expand(workflow["env"] | step.get("env", {})) | files
            ):
                return code
            self.known |= {f"steps.{step['id']}.outputs.{k}": v for k, v in settings_in(output).items()}
        self.known |= {f"needs.{name}.outputs.{k}": v for k, v in self.expand(job.get("outputs", {})).items()}
        return 0


class GitLab(Runner):
    link = "https://gitlab.com/acme/api/-/pipelines/7"

    def __init__(self, nodgate):
        super().__init__(nodgate)
        self.env = {"CI_PROJECT_PATH": "acme/api", "CI_COMMIT_TAG": TAG, "CI_COMMIT_SHA": "0c1d"}
        self.env |= {"CI_PIPELINE_URL": self.link, "NODGATE_URL": self.url, "NODGATE_TOKEN": self.token}

    def run(self, name):
        pipeline = yaml.safe_load(GITLAB.read_text())
        variables = {k: Template(v).substitute(self.env) for k, v in pipeline["variables"].items()}
        code = self.shell(name, "\n".join(pipeline[name]["script"]), self.env | variables)
        if not code and (reports := pipeline[name]["artifacts"].get("reports")):
            self.env |= settings_in(self.folder / name / reports["dotenv"])
        return code


def settings_in(path):
    return dict(line.split("=", 1) for line in path.read_text().splitlines())


@pytest.fixture(params=[GitHub, GitLab])
async def runner(request, nodgate, telegram, needs):
    needs(shutil.which("jq") and shutil.which("curl"), "jq or curl")
    documented = yaml.safe_load(
        re.search("```yaml(.*?)```", (ROOT / "docs/pipelines.md").read_text(), re.S)[1]
    )
    await nodgate.start(agents={"pipeline": documented["agents"]["pipeline"] | {"channels": ["telegram"]}})
    runner = request.param(nodgate)
    assert await asyncio.to_thread(runner.run, "ask") == 0
    return runner


async def test_a_recipe_deploys_once_after_two_approvals_and_keeps_the_receipt(nodgate, telegram, runner):
    card, checkout = await telegram.card(telegram.users[0], TAG), nodgate.folder / "deploy"
    assert ("HIGH" in card.text, card.live[0]) == (True, runner.link)
    deploying = asyncio.create_task(asyncio.to_thread(runner.run, "deploy"))
    await telegram.tap(telegram.users[0], card, "Approve")
    [asked] = (await nodgate.call("GET", "/v1/requests?status=pending", who="ana"))["items"]
    await nodgate.decide(asked, who="ben")

    assert await deploying == 0

    assert sorted(json.loads((checkout / "approval.json").read_text())["approvers"]) == ["ana", "ben"]
    key = (await nodgate.call("GET", "/v1/receipt-key")).text
    receipt = json.loads(jws.verify((checkout / "receipt.jws").read_bytes(), key.encode()))
    assert (receipt["status"], receipt["call"]["context"]["link"]) == ("approved", runner.link)
    assert await asyncio.to_thread(runner.run, "deploy") == 78
    assert (checkout / "deployed").read_text() == "token:\n"
    assert not list(nodgate.folder.glob("*/ran"))


async def test_a_recipe_deploys_nothing_after_a_denial(nodgate, telegram, runner):
    await telegram.tap(telegram.users[0], await telegram.card(telegram.users[0]), "Deny")
    assert await asyncio.to_thread(runner.run, "deploy") == 77
    assert not (nodgate.folder / "deploy/deployed").exists()


def test_actionlint_finds_nothing_in_the_workflow(needs):
    actionlint = needs(shutil.which("actionlint"), "actionlint")
    ran = subprocess.run([actionlint, GITHUB], capture_output=True, text=True)
    assert (ran.returncode, ran.stdout) == (0, "")
