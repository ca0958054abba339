import pytest

import turnscope
from support.data import real
from turnscope.facts.files import files_by_call, files_of
from turnscope.profiles.registry import agents
from turnscope.tools.call import ToolCall
from turnscope.tools.uses import FileUse


def read(path, first=1, last=None, pure=True):
    return FileUse(path, "read", first, last, pure)


PATCH = "*** Begin Patch\n*** Update File: a.go\n@@\n-x\n+y\n*** Add File: b c.go\n+z\n*** End Patch"
PATCHED = [FileUse("a.go", "edit"), FileUse("b c.go", "write")]


@pytest.mark.parametrize(
    ("tool", "arguments", "expected"),
    [
        ("Read", {"file_path": "a.py", "offset": 10, "limit": 5}, [read("a.py", 10, 14)]),
        ("mcp__fs__read_file", {"path": "a.py"}, [read("a.py")]),
        ("MultiEdit", {"file_path": "a.py", "edits": []}, [FileUse("a.py", "edit")]),
        ("write", {"path": "a.py", "mode": "replace_string"}, [FileUse("a.py", "edit")]),
        ("write", {"path": "a.py", "mode": "save"}, [FileUse("a.py", "write")]),
        ("str_replace_editor", {"command": "view", "path": "a", "view_range": [3, -1]}, [read("a", 3)]),
        ("create", {"filename": "a.py"}, [FileUse("a.py", "write")]),
        ("apply_patch", PATCH, PATCHED),
        ("shell", {"command": ["apply_patch", PATCH]}, PATCHED),
        ("exec", 'const p = "' + PATCH.replace("\n", "\\n") + '"', PATCHED),
        ("exec", 'await tools.exec_command({cmd: "cat a\\ncat b", workdir: "/w"})', [read("/w/a"), read("/w/b")]),
        ("shell", {"command": ["bash", "-lc", "nl -ba a | sed -n '5,9p;20,$p'"]}, [read("a", 5, 9), read("a", 20)]),
        ("exec_command", {"cmd": "sed -n '1,9p' 'a b'", "workdir": "/w"}, [read("/w/a b", 1, 9)]),
        ("Bash", {"command": "cd src && head -n 5 a 2>/dev/null"}, [read("src/a", 1, 5)]),
        ("Bash", {"command": "cat a; make"}, [read("a", pure=False)]),
        ("Bash", {"command": "cat > a <<'EOF'\nit's; cat b\nEOF"}, [FileUse("a", "write", pure=False)]),
        ("Bash", {"command": "sed -i s/x/y/ a"}, [FileUse("a", "edit", pure=False)]),
        ("Bash", {"command": "cat a | grep x"}, []),
        ("Bash", {"command": "git log | head -5"}, []),
        ("Bash", {"command": "head -5"}, []),
        ("Bash", {"command": "cat a | head -5"}, [read("a", 1, 5)]),
        ("Bash", {"command": "make || head -5 a"}, [read("a", 1, 5, pure=False)]),
        ("Bash", {"command": "cat *.py $F 'unclosed"}, []),
        ("Grep", {"path": "a.py", "pattern": "x"}, []),
        ("Read", {"file_path": 7, "offset": "x"}, []),
        ("Bash", None, []),
    ],
)
def test_what_a_call_does_to_files(tool, arguments, expected):
    agent = {"write": "axon", "exec": "codex"}.get(tool, "claude_code")
    assert ToolCall(agents()[agent].tools, tool, arguments).files == expected


def test_a_read_covers_the_lines_inside_it():
    assert read("a").covers(read("a", 5, 9))
    assert not read("a", 1, 8).covers(read("a", 5, 9))
    assert not read("a", 1, 8).covers(read("a"))
    assert not read("b").covers(read("a"))


def test_every_read_of_a_real_recording_has_its_file_and_so_has_its_result():
    log = turnscope.open(real("claude-code/long-two-compactions.jsonl")).log
    reads = [block for block in log.blocks if block.kind == "tool_call" and block.tool == "Read"]
    assert reads
    for block in reads:
        assert files_by_call(log)[block.id][0].action == "read"
        assert not files_of(log, block)[0].path.startswith(log.info.cwd)
        assert files_of(log, log.block(block.pair)) == files_of(log, block)
