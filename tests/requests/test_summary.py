"""One line keeps what tells a call from the others."""

import pytest

from bot.requests.summary import place_of, summarise
from bot.risk.model import Call

DEEP = "/srv/shop/" + "folder/" * 30


@pytest.mark.parametrize(
    ("tool", "arguments", "summary"),
    [
        ("refund", {"amount": 900}, "amount: 900"),
        ("Bash", {"command": "make", "description": "Build"}, "make"),
        ("Edit", {"file_path": "/srv/shop/a.py", "old_string": "x", "new_string": "y"}, "a.py"),
        ("apply_patch", {"input": "*** Update File: a.py\n-x\n*** Delete File: lib/b.py"}, "a.py, lib/b.py"),
        (
            "apply_patch",
            {"input": "".join(f"*** Add File: {DEEP}{n}.py\n" for n in "abc")},
            "a.py, b.py, c.py",
        ),
        ("ask", {"question": "Ship it?"}, "Ship it?"),
        ("ExitPlanMode", {"plan": "# Move the carts\n\nFirst..."}, "Move the carts"),
    ],
)
def test_a_summary_names_what_the_call_is_about(tool, arguments, summary):
    assert summarise(Call(tool, arguments, context={"project": "/srv/shop"})) == summary


def test_a_long_path_keeps_its_files_name():
    assert summarise(Call("Write", {"file_path": f"{DEEP}billing.yaml"})).endswith("folder/billing.yaml")


def test_a_long_text_does_not_crowd_out_the_other_arguments():
    assert summarise(Call("send", {"body": "x" * 500, "to": "ben"})).startswith("to: ben, body: xxx")


def test_files_that_do_not_fit_are_counted():
    patch = "".join(f"*** Add File: file{n:03}.py\n" for n in range(300))
    assert summarise(Call("apply_patch", {"input": patch})).endswith("file011.py +288")


def test_the_place_is_the_repository_or_else_the_projects_folder():
    assert place_of({"repository": "shop", "branch": "main", "project": "/x"}) == "shop (main)"
    assert place_of({"project": "C:\\work\\shop\\"}) == "shop"
    assert place_of({"repository": 5, "branch": "main"}) is None
