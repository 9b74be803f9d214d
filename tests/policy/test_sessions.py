"""Whole pieces of work under default settings, by an owner who takes each grant that is offered."""

import random
from collections import defaultdict

SOURCES = [f"src/{folder}/{name}.ts" for folder in ("api", "ui", "db") for name in ("index", "user", "cart")]
COMMANDS = [
    "git status",
    "git diff --stat",
    "git log --oneline -10",
    "ls -la src",
    "rg -n TODO src",
    "cat package.json",
    "wc -l src/api/*.ts",
    "npm install",
    "npm test",
    "npm run lint",
    "npm run build",
    "npm install zod",
    "npx tsc --noEmit",
    "npx prettier --write src",
    "npx vitest run src/api",
    "git add -A",
    "git commit -m 'Fix the cart'",
    "git stash",
    "git checkout -b fix-cart",
    "git pull origin main",
    "mkdir -p src/jobs",
    "cp .eslintrc.json src/ui/",
    "mv src/a.ts src/b.ts",
    "sed -i s/foo/bar/ src/db/user.ts",
    "rm src/old.ts",
    "node scripts/seed.js",
    "make docs",
    "python3 -m pytest -q",
    "cd src && npm test 2>&1 | tail -20",
    "npm test > test.log",
    "docker ps",
    "gh pr view 12",
    "curl -s http://localhost:3000/health",
    "git push --force-with-lease",
]


def work(gate, calls):
    grants = defaultdict(list)
    for call in calls:
        reviewed = gate.evaluate(call)
        verdict = gate.verdict(call, granted=grants[reviewed.call.tool])
        if verdict.action == "ask":
            grants[reviewed.call.tool] += reviewed.scopes
        yield f"{verdict.action} {verdict.cause}"


def test_a_deploy_asks_once_for_npm_and_every_time_for_the_restart(gate):
    steps = [
        ("git pull origin main", "allow routine"),
        ("npm install", "ask profile"),
        ("npm run build", "allow grant"),
        ("pm2 restart app", "ask high_risk"),
        ("pm2 restart app", "ask high_risk"),
        ("curl -f http://localhost:3000/health", "allow routine"),
    ]
    assert list(work(gate(), [command for command, _ in steps])) == [said for _, said in steps]
    assert gate().evaluate("npm install").lasts == 24 * 3600


def coding_run():
    chance = random.Random(4)
    for _ in range(600):
        path = f"/srv/app/{chance.choice(SOURCES)}"
        yield chance.choice(
            [
                *chance.choices(COMMANDS, k=6),
                *[("Read", {"file_path": path})] * 3,
                *[("Edit", {"file_path": path, "old_string": "a", "new_string": "b"})] * 3,
                ("Write", {"file_path": path, "content": "export {}"}),
                ("Grep", {"pattern": "cart", "path": "src"}),
                ("Glob", {"pattern": "**/*.ts"}),
                ("TodoWrite", {"todos": [{"content": "Fix the cart", "status": "pending"}]}),
                ("WebFetch", {"url": "https://example.com/docs", "prompt": "Summarise"}),
            ]
        )


def test_a_made_up_coding_run_of_600_calls_asks_at_most_15_times_besides_its_high_calls(gate):
    said = list(work(gate(), coding_run()))
    assert 0 < said.count("ask profile") <= 15
    assert said.count("ask high_risk") == list(coding_run()).count("git push --force-with-lease")
