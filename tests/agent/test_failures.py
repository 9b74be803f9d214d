"""Whatever goes wrong, nothing runs."""

import json
import signal
from contextlib import ExitStack

import pytest

from tests.agent import broken_servers as broken
from tests.agent.agent_side import answer, finish
from tests.agent.broken_servers import serving
from tests.agent.payloads import BEFORE, CASES, claude, denied_at_prompt, denied_before


def on_each(behaviours, start):
    """Yields (behaviour, what `start` gave). All start together, since each may wait a long time."""
    with ExitStack() as servers:
        urls = {behaviour: servers.enter_context(serving(behaviour))[0] for behaviour in behaviours}
        yield from [(behaviour, start(url)) for behaviour, url in urls.items()]


@pytest.mark.parametrize(
    ("behaviours", "says"),
    [
        ([*broken.UNREACHABLE, broken.silent_once_asked], "http://127.0.0.1"),
        (broken.RUBBISH, "did not answer as nodgate does"),
        (broken.REFUSING, "nodgate refused"),
    ],
    ids=["down or slow", "rubbish", "refusing"],
)
def test_every_hook_denies_in_its_own_dialect_when_the_server_is(user, behaviours, says):
    def start(url):
        return [(case, user.use(url).hook(case.runtime, case.payload("ls"))) for case in CASES]

    for behaviour, hooks in on_each(behaviours, start):
        for case, hook in hooks:
            reason = case.denial(answer(hook))
            assert says in reason, behaviour
            assert "agent-token" not in reason


def test_run_starts_nothing_and_tells_an_unreachable_server_from_a_refusing_one(user):
    behaviours = broken.UNREACHABLE + broken.RUBBISH + broken.REFUSING
    for behaviour, process in on_each(behaviours, lambda url: user.use(url).start("run", "touch", "ran")):
        done = finish(process)
        assert done.returncode == (78 if behaviour in broken.REFUSING else 69), behaviour
        assert len(done.stderr.splitlines()) == 1
    assert not (user.cwd / "ran").exists()


@pytest.mark.parametrize("behaviour", [broken.redirecting, broken.rate_limiting, broken.unauthorised])
def test_a_redirect_is_not_followed_and_a_refusal_is_not_retried_early(user, behaviour):
    with serving(behaviour) as (url, seen):
        denied_before(answer(user.use(url).hook("claude-code", claude("ls"))))
    assert len(seen) == 1


def test_a_retry_carries_the_same_key_so_it_makes_no_second_card(user):
    def failing_twice(http):
        if len(seen) <= 2:
            http.reply(503, broken.error("Starting"))
        else:
            http.reply(201, broken.request(http.body, "approved"), Nodgate_Cause="routine")

    with serving(failing_twice) as (url, seen):
        assert answer(user.use(url).hook("claude-code", claude("ls"))) == {}
    assert len(seen) == 3
    assert len({(headers["Idempotency-Key"], body) for _, _, headers, body in seen}) == 1


def test_a_hook_withdraws_and_denies_before_the_runtime_would_give_up_on_it(user):
    with serving(broken.never_deciding) as (url, seen):
        reason = denied_before(answer(user.use(url).hook("claude-code", claude("ls"), "--timeout", "11")))
    assert "expired" in reason
    assert json.loads(seen[0][3])["timeout"] == "1s"
    assert seen[-1][0] == "DELETE"


def test_an_approval_with_no_known_cause_skips_no_prompt(user):
    with serving(lambda http: http.reply(201, broken.request(http.body, "approved"))) as (url, _):
        assert answer(user.use(url).hook("claude-code", claude("ls"))) == {}
        assert denied_at_prompt(answer(user.hook("claude-code", claude("pwd", "PermissionRequest"))))


BAD_INPUT = [
    b"",
    b"not json",
    b"\xff\xfe\x00",
    b"[]",
    b"{}",
    b'{"tool_name": 5, "tool_input": {}}',
    b'{"tool_name": "Bash", "tool_input": "ls"}',
    b'{"tool_name": "Bash", "tool_input": {"command": "a", "command": "b"}}',
    b'{"tool_name": "pay", "tool_input": {"amount": NaN}}',
    b'{"hook_event_name": ["x"], "tool_name": "Bash", "tool_input": {}}',
    b'{"hook_event_name": "SessionEnd", "tool_name": "Bash", "tool_input": {}}',
    b'{"tool_name": "Bash", "tool_input": {"a": ' + b"[" * 5000 + b"]" * 5000 + b"}}",
]


@pytest.mark.parametrize("case", BEFORE, ids=lambda case: case.runtime)
def test_input_that_is_no_tool_call_is_denied_without_asking(user, case):
    with serving(broken.failing) as (url, seen):
        for hook in [user.use(url).hook(case.runtime, data) for data in BAD_INPUT]:
            assert "input is not" in case.denial(answer(hook))
    assert not seen


def test_broken_input_is_still_denied_in_its_own_events_shape(user):
    cut_short = json.dumps(claude("ls", "PermissionRequest")).encode()[:-5]
    assert denied_at_prompt(answer(user.hook("claude-code", cut_short)))


def test_a_runtime_that_borrows_the_hook_with_other_names_is_also_blocked_by_the_exit_code(user):
    call = {"hookEventName": "pre_tool_use", "toolName": "Bash", "toolInput": {"command": "ls"}}
    done = finish(user.hook("claude-code", call))
    assert (done.returncode, "nodgate blocked" in done.stderr) == (2, True)
    assert denied_before(json.loads(done.stdout))
    assert answer(user.hook("claude-code", {"hookEventName": "stop"})) == {}


@pytest.mark.parametrize("event", ["UserPromptSubmit", "PostToolUse", "Stop"])
def test_an_event_that_decides_nothing_never_disturbs_the_agent(user, event):
    assert answer(user.hook("claude-code", claude("ls", event), "--nope")) == {}


def test_an_answer_in_chunks_is_read_whole(user):
    def chunked(http):
        body = json.dumps(broken.request(http.body, "approved")).encode()
        chunks = b"".join(b"%x\r\n%b\r\n" % (len(it), it) for it in (body[:20], body[20:], b""))
        http.wfile.write(b"HTTP/1.1 201 Created\r\nTransfer-Encoding: chunked\r\n\r\n" + chunks)

    with serving(chunked) as (url, _):
        assert answer(user.use(url).hook("claude-code", claude("ls"))) == {}


def test_a_call_past_the_size_limit_is_denied_without_being_sent(user):
    with serving(broken.failing) as (url, seen):
        assert "4 MiB" in denied_before(answer(user.use(url).hook("claude-code", claude("x" * 2**22))))
    assert not seen


@pytest.mark.parametrize(
    "options",
    [["--nope"], ["--timeout"], ["--timeout", "soon"], ["--timeout=3"], ["--env-file", "missing"], ["x"]],
)
def test_a_wrong_option_is_a_denial(user, options):
    with serving(broken.failing) as (url, seen):
        for case, hook in [(c, user.use(url).hook(c.runtime, c.payload("ls"), *options)) for c in CASES]:
            assert case.denial(answer(hook))
    assert not seen


@pytest.mark.parametrize("named", ["claud", "--timeout", "hermes"])
def test_a_wrong_runtime_is_denied_in_the_dialect_of_the_one_that_called(user, named):
    for case in CASES:
        if case.runtime != named:
            assert case.denial(answer(user.hook(named, case.payload("ls"))))


def test_with_no_clue_to_the_runtime_the_denial_is_in_every_dialect(user):
    done = finish(user.hook("claud", b"{}"))
    assert (done.returncode, "claude-code" in done.stderr) == (2, True)
    assert all(case.denial(json.loads(done.stdout)) for case in BEFORE)


def test_a_hook_without_a_token_denies_and_says_how_to_get_one(user):
    assert "nodgate token agent" in denied_before(answer(user.hook("claude-code", claude("ls"))))


def test_a_hook_whose_input_never_ends_denies(user):
    hook = user.start("hook", "claude-code")
    assert "did not arrive" in denied_before(json.loads(hook.stdout.read()))
    assert hook.wait() == 0


def test_a_signal_in_mid_submission_denies_and_withdraws_what_may_have_arrived(user):
    def slow_at_first(http):
        if len(seen) == 1:
            hook.send_signal(signal.SIGTERM)
            broken.silent(http)
        broken.never_deciding(http)

    with serving(slow_at_first) as (url, seen):
        hook = user.use(url).hook("claude-code", claude("ls"))
        assert "SIGTERM" in denied_before(answer(hook))
    assert [method for method, *_ in seen] == ["POST", "POST", "DELETE"]


def test_numbers_reach_the_server_as_the_runtime_wrote_them(user):
    numbers = b'{"a":1.10,"b":1E+400,"c":-0,"d":12345678901234567890.123456789,"e":9007199254740993}'
    with serving(broken.unauthorised) as (url, seen):
        answer(user.use(url).hook("claude-code", b'{"tool_name":"pay","tool_input":' + numbers + b"}"))
        answer(user.hook("cursor", {"tool_name": "pay", "tool_input": numbers.decode()}))
    assert [numbers in body for *_, body in seen] == [True, True]
