"""Files as people really save them, and the limits."""

import gzip
import json
import subprocess
import sys

import pytest
import zstandard

import turnscope
from support import data
from support.checks import sent_texts
from support.every_format import FORMATS
from support.terminal import run, run_json

CLEAN = ["damaged/compact-boundary.jsonl", "axle/subagents.jsonl", "damaged/pi-nested-compaction.jsonl"]


def lines(records, **options):
    return "".join(json.dumps(record, ensure_ascii=False, **options) + "\n" for record in records)


SAVED = {
    "BOM": lambda r: lines(r).encode("utf-8-sig"),
    "CRLF": lambda r: lines(r).replace("\n", "\r\n").encode(),
    "blank lines": lambda r: ("\n" + lines(r).replace("\n", "\n \n")).encode(),
    "no last newline": lambda r: lines(r).rstrip().encode(),
    "sorted keys": lambda r: lines(r, sort_keys=True).encode(),
    "pretty records": lambda r: lines(r, indent=2).encode(),
    "pretty array": lambda r: json.dumps(r, indent=1).encode("utf-8-sig"),
    "array on a line": lambda r: json.dumps(r).encode(),
    "array of lines": lambda r: ("[" + ",\n".join(map(json.dumps, r)) + "]").encode(),
    "UTF-16": lambda r: lines(r).replace("\n", "\r\n").encode("utf-16"),
    "CR": lambda r: lines(r).replace("\n", "\r").encode(),
    "commas at the ends": lambda r: lines(r).replace("\n", ",\n").encode(),
    "counts as floats": lambda r: lines(json.loads(json.dumps(r), parse_int=float)).encode(),
    "gzip": lambda r: gzip.compress(lines(r).encode()),
    "zstd": lambda r: zstandard.compress(lines(r).encode()),
    "two files joined, each with a BOM": lambda r: b"".join(lines(part).encode("utf-8-sig") for part in (r[:2], r[2:])),
}


@pytest.mark.parametrize("name", CLEAN)
@pytest.mark.parametrize("way", SAVED)
def test_it_reads_like_the_clean_file(name, way, tmp_path):
    (path := tmp_path / "saved").write_bytes(SAVED[way](data.read_lines(data.case(name))))
    saved, clean = turnscope.open(path), turnscope.open(data.case(name))
    assert saved.stats() == clean.stats()
    assert saved.recorded.sizes.tolist() == clean.recorded.sizes.tolist()


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_reads_the_same_however_it_is_saved(name, tmp_path):
    records, found = FORMATS[name](), {}
    for way, save in {"clean": lambda r: lines(r).encode(), **SAVED}.items():
        (path := tmp_path / "saved").write_bytes(save(records))
        found[way] = turnscope.open(path, index=False).stats()
    assert found == dict.fromkeys(found, found["clean"])


def test_an_array_pasted_with_its_fence(tmp_path):
    (path := tmp_path / "pasted").write_text(
        f"```json\n{json.dumps(data.read_lines(data.case(CLEAN[0])), indent=2)}\n```\n"
    )
    stats = turnscope.open(path).stats()
    assert (stats["calls"], len(stats["problems"]), stats["problems"][0]["line"]) == (3, 2, 1)


def test_standard_input():
    path = data.case(CLEAN[0])
    assert run_json("stats", "-", input=path.read_bytes()) == run_json("stats", path)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "does not exist"),
        (b"", "is empty"),
        (b"\n \r\n", "is empty"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "binary"),
        (b"name,size\na,1\n", "line 1 cannot be read"),
        (b'{"hello": "world"}\n', "not a recording that any reader knows"),
        (b"[]", "holds no records"),
        (b"\x1f\x8b\x08\0\0\0", "compressed data"),
    ],
)
def test_a_file_that_is_no_recording_gets_one_sentence(content, cause, tmp_path):
    if content is not None:
        (tmp_path / "file").write_bytes(content)
    message = run("stats", tmp_path / "file", exit_code=2).stderr
    assert cause in message
    assert "claude-code" in message
    assert message.count("\n") == 1


def test_damage_costs_only_its_own_line(tmp_path):
    whole = data.case(CLEAN[0]).read_bytes().splitlines(keepends=True)
    damaged = [
        b'se":1}}\n',
        whole[0],
        b"\0" * 40 + whole[1],
        whole[2].rstrip() + whole[3],
        b"17\n",
        b'"caf\xe9"\n',
        *whole[4:],
    ]
    (path := tmp_path / "s.jsonl").write_bytes(b"".join(damaged))
    session = turnscope.open(path)
    assert [problem.line for problem in session.log.problems] == [1, 3, 4, 5, 6]
    assert sent_texts(session.recorded) == sent_texts(turnscope.open(data.case(CLEAN[0])).recorded)
    assert "line 6: not UTF-8" in run("stats", path).stderr


@pytest.mark.parametrize("way", ["gzip", "pretty array"])
def test_a_file_cut_short_keeps_what_it_has(way, tmp_path):
    content = SAVED[way](data.read_lines(data.case("axle/coding-session.jsonl")))
    (path := tmp_path / "cut").write_bytes(content[: len(content) // 2])
    stats = turnscope.open(path).stats()
    assert 20 < stats["calls"] < 70
    assert len(stats["problems"]) == 1


def test_nesting_past_the_limits_refuses_that_line(tmp_path):
    event = {"type": "turn:start", "turnId": "t"}
    nested = [event := {"type": "action:child-event", "turnId": "t", "partId": "p", "event": event} for _ in range(33)]
    deep = [f'{{"type":"x","v":{"[" * depth}{"]" * depth}}}\n' for depth in (190, 201, 100_000)]
    (path := tmp_path / "deep.jsonl").write_text(lines(nested[-2:]) + "".join(deep))
    too_deep = "JSON nested more than 200 deep"
    assert turnscope.open(path).log.problems == [
        (2, "subagents are nested more than 32 deep"),
        (4, too_deep),
        (5, too_deep),
    ]


def test_nesting_at_the_limit_opens(tmp_path):
    first, *rest = lines(FORMATS["claude_code"]()).splitlines(keepends=True)
    for depth, problems in ((200, []), (201, [1])):
        for half in ("", r"\ud83d"):  # which only the slower parser reads
            inner = f'{"[" * (depth - 1)}"{half}"{"]" * (depth - 1)}'
            (path := tmp_path / "deep.jsonl").write_text(f'{{"v":{inner},{first[1:]}{"".join(rest)}')
            log = turnscope.open(path, index=False).log
            assert ([problem.line for problem in log.problems], len(log.calls)) == (problems, 3)


@pytest.mark.skipif(sys.platform != "linux", reason="the memory cap is set with RLIMIT_DATA")
@pytest.mark.parametrize("compress", [None, gzip.compress, zstandard.compress], ids=["plain", "gzip", "zstd"])
def test_lines_past_the_limits_are_refused_under_a_memory_cap(compress, tmp_path):
    child = b'{"type":"action:child-event","turnId":"t","partId":"p","event":'
    deep = b"\n" + b"[" * 10**7 + b"\n" + child * 33 + b"{}" + b"}" * 33 + b"\n"
    sound = data.read_bytes(data.case(CLEAN[1]))
    with (path := tmp_path / "huge").open("wb") as file:
        if compress:
            file.write(compress(b"{}\n") + compress(b"x" * 10**6) * 300 + compress(deep + sound))
        else:
            file.write(b"{}\n")
            file.seek(300 * 10**6, 1)
            file.write(deep + sound)
    capped = "import resource as r; r.setrlimit(r.RLIMIT_DATA, (2 * 10**8,) * 2)"
    capped += "; from turnscope_viewer.cli import main; main()"
    stats = json.loads(subprocess.check_output([sys.executable, "-c", capped, "stats", path, "--json"]))
    assert stats["problems"] == [
        {"line": 2, "message": "longer than the limit of 256 MB"},
        {"line": 3, "message": "JSON nested more than 200 deep"},
        {"line": 4, "message": "subagents are nested more than 32 deep"},
    ]
    assert stats["calls"] == len(turnscope.open(data.case(CLEAN[1])).log.calls)
