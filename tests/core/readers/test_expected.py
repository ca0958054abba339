"""The figures that come with the real recordings and with the damaged ones."""

import base64

import pytest

import turnscope
from support import data
from support.checks import assert_converts, assert_no_orphans, assert_sizes_add_up, sent_texts
from turnscope.text import printable

FIGURES = ("format", "calls", "compactions", "peak_prompt_tokens", "output_tokens")
_LISTED = data.SHARED / "recordings/expected.json"
REAL = data.read_json(_LISTED) if _LISTED.exists() else {"expected.json": None}
DAMAGED = data.read_json(data.CASES / "damaged/expected.json")["cases"]


@pytest.mark.parametrize("name", REAL)
def test_real_recording(name, tmp_path):
    session, expected = turnscope.open(data.real(name)), REAL[name]
    stats = session.stats()
    assert {key: stats[key] for key in FIGURES} == {key: expected[key] for key in FIGURES}
    assert len(stats["problems"]) == expected["unparsable_lines"]
    assert stats["clearings"] == expected.get("microcompactions", stats["clearings"])
    assert stats["limit"] == expected.get("context_window", stats["limit"])
    assert_sizes_add_up(session.recorded)
    assert_no_orphans(session.recorded)
    assert_converts(session, tmp_path)


@pytest.mark.parametrize("name", REAL)
def test_no_strategy_follows_the_recorded_run_until_its_first_change(name):
    session = turnscope.open(data.real(name))
    recorded, kept = session.recorded, session.simulate("none")
    first = min((change.call for change in recorded.changes if not change.routine), default=recorded.calls + 1)
    assert kept.sizes[: first - 1].tolist() == recorded.sizes[: first - 1].tolist()
    assert session.simulate("recorded+none").sizes.tolist() == recorded.sizes.tolist()


def check(path, expected):
    session = turnscope.open(path)
    stats, everything = session.stats(), "\n".join(text or "" for text in session.log.texts)
    stats |= {"user_prompts": stats["turns"], "context_window": stats["limit"]}
    stats |= {f"{kind}_lines": [found["line"] for found in stats[f"{kind}s"]] for kind in ("problem", "notice")}
    stats["prompt_tokens_per_call"] = session.recorded.sizes[:-1].tolist()
    assert {key: stats[key] for key in expected if key in stats} == {k: v for k, v in expected.items() if k in stats}
    for text in expected["must_survive"] + expected.get("should_recover", []):
        assert text in everything
    for text in expected.get("must_not_display", ()):
        assert text not in printable(everything)
    sent = "\n".join(text or "" for text in sent_texts(session.recorded))
    context = expected.get("last_call_context", {})
    assert [text for text in context.get("verbatim", ()) if text not in sent] == []
    assert [text for text in context.get("absent", ()) if text in sent] == []
    assert_sizes_add_up(session.recorded)


@pytest.mark.parametrize("name", DAMAGED)
def test_damaged_recording(name, tmp_path):
    expected, content, path = DAMAGED[name], data.read_bytes(data.case(f"damaged/{name}")), tmp_path / name
    if padding := expected.get("inflate"):
        content = content.replace(padding["replace"].encode(), padding["with_text"].encode() * padding["times"])
    path.write_bytes(content)
    check(path, expected)
    if later := expected.get("after_append"):
        path.write_bytes(content + base64.b64decode(later["append_base64"]))
        check(path, later)
