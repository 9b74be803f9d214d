"""A call's layout shows the change, and hides none of it."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adapters.content import Code, Quoted, Words
from bot.presentation import diffs, markdown
from bot.presentation.layout import Layout
from bot.presentation.text import plain
from bot.risk.model import Call

OLD = [f"line {n}" for n in range(110)] + ["total = sum(items)"] + [f"line {n}" for n in range(110, 219)]
NEW = [it.replace("sum(items)", "0") for it in OLD]
PAIR = {"old_string": "\n".join(OLD), "new_string": "\n".join(NEW)}
REPLACED = "\n".join([*(f"-{it}" for it in OLD), *(f"+{it}" for it in NEW)])
CHANGE = """⋯ 108 unchanged lines
 line 108
 line 109
-total = sum(items)
+total = 0
 line 110
 line 111
⋯ 107 unchanged lines"""


def shown(tool, arguments, server=None, **options):
    return plain(Layout(str, **options).of(Call(tool, arguments, server, {"cwd": "/srv/shop"})))


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("Edit", {"file_path": "/srv/shop/cart.py", **PAIR, "replace_all": False}),
        ("MultiEdit", {"file_path": "/srv/shop/cart.py", "edits": [PAIR]}),
        (
            "apply_patch",
            {"input": f"*** Begin Patch\n*** Update File: cart.py\n@@\n{REPLACED}\n*** End Patch"},
        ),
        ("apply_patch", {"input": f"--- a/cart.py\n+++ b/cart.py\n@@\n{REPLACED}\n"}),
    ],
)
def test_one_changed_line_among_many_stands_out(tool, arguments):
    assert shown(tool, arguments) == f"Edit cart.py\n{CHANGE}"
    assert "line 50" in shown(tool, arguments, verbatim=True)


def test_a_servers_edit_tool_is_compared_too():
    edits = [{"oldText": PAIR["old_string"], "newText": PAIR["new_string"], "all": True}]
    assert shown("edit_file", {"path": "cart.py", "edits": edits}, "files") == (
        f"Call files › edit_file\npath: cart.py\nall: true\n{CHANGE}"
    )


def test_a_patch_names_each_file_and_never_folds_an_indented_header():
    context = "\n".join(f" line {n}" for n in range(20))
    patch = f"*** Add File: a.py\n+x\n*** Update File: b.py\n{context}\n *** Delete File: c.py\n{context}"
    text = shown("apply_patch", {"input": patch})
    assert text.startswith("Write a.py\n+x\nEdit b.py\n") and "*** Delete File: c.py" in text


def test_a_change_within_a_long_line_stands_out():
    old = "a" * 900 + " admin=false " + "z" * 900
    text = shown("Edit", {"file_path": "x", "old_string": old, "new_string": old.replace("false", "true")})
    assert "admin=false" in text and "admin=true" in text and len(text) < 200


def test_changes_far_apart_in_repeated_lines_are_found():
    old = ["x", "}"] * 3000
    lines = diffs.compare(old, ["first", *old[:3000], "middle", *old[3000:], "last"])
    assert [it for it in lines if it[0] != " "] == ["+first", "+middle", "+last"]


@settings(derandomize=True, deadline=None)
@given(*[st.lists(st.sampled_from("abcdefg"), max_size=30)] * 2)
def test_a_diff_holds_both_texts_and_folding_drops_no_change(before, after):
    lines = diffs.compare(before, after)
    assert [it[1:] for it in lines if it[0] != "+"] == before
    assert [it[1:] for it in lines if it[0] != "-"] == after
    assert [it for it in diffs.folded(str, lines) if it[0] in "+-"] == [it for it in lines if it[0] in "+-"]


@pytest.mark.parametrize(
    "path", ["/srv/shop/../etc/x", "/srv/shop//etc/x", "/srv/shopping/x", "/srv/shop/~/x"]
)
def test_a_path_is_shortened_only_when_that_cannot_mislead(path):
    assert shown("Read", {"file_path": path}) == f"Read {path}"


def test_markdown_loses_its_marks_and_keeps_its_structure():
    blocks = markdown.render("## Plan\n- Edit `a.py`\n  - **then** test\n\n```bash\nmake\n```")
    assert plain(blocks) == "▎Plan\n▎• Edit a.py\n▎   • then test\nmake"
    assert Words("Plan", "bold") in blocks[0].spans and Quoted("a.py") in blocks[1].spans
    assert blocks[-1] == Code("make", "bash")


@pytest.mark.parametrize(
    "text",
    [
        "[x]: https://evil.example 'drop the table'",
        "<!-- drop the table -->",
        "![alt](https://evil.example/x.png)",
        "rm __init__.py a*b*c src/**/x/**/y",
        "```drop the table\nx\n```",
        "- " * 30 + "drop the table",
    ],
)
def test_markdown_hides_nothing(text):
    assert text in plain(markdown.render(text))
