"""Which sentences of a prompt are taken for instructions."""

import pytest

from turnscope.analysis.instructions.finding import instructions_in


@pytest.mark.parametrize(
    "sentence",
    [
        "Never log the customer's VAT number.",
        "don’t touch the rounding code",
        "ok, and make sure the old endpoint still answers",
        "No emojis.",
        "why do you read fifty lines at a time",
        "Commit after each green test run.",
        "no, I did not say push anything",
        "From now on write the messages in the past tense",
        "Bitte ändere niemals die Datei config.yaml.",
        "不要修改数据库迁移文件。",
        "Никогда не меняй схему базы данных.",
    ],
)
def test_rules(sentence):
    assert instructions_in(sentence) == {sentence: "rule"}


@pytest.mark.parametrize(
    "sentence",
    [
        "Use the sandbox key for all tests.",
        "No, one migration for all tables, not one each.",
        "yeah let's go with sqlite for the cache",
        "can we make the flag optional?",
        "let's do colour only",
        "run the tests without the network",
        "handlers -> server/http",
    ],
)
def test_decisions(sentence):
    assert instructions_in(sentence) == {sentence: "decision"}


@pytest.mark.parametrize(
    "prompt",
    [
        "yes, let's do this",
        "One more full build, please.",
        "propose where the helpers should live",
        "look at the branch, I want to run the load test tonight",
        "let's stash these changes and start over",
        "write it up in a short memo please",
        "Did you keep the old flag?",
        "No problems found.",
        "That was the only page that loaded.",
        "please run the tests again",
        "Let's commit and push the changes",
        "I want you to review the open pull requests",
        "what do I need for a release build?",
        "I don't know where the port comes from",
        "the build is not working on my laptop",
        "keep going with the next item",
        "```\n// never call this twice\n```",
        "$ make\nerror: the target must not be empty\nsrc/main.c:12: do not use gets",
        "<ide_selection>Never edit this generated file.</ide_selection>",
        "see https://example.com/de/la/docs for the details",
        "Stale lock\n\nHigh Severity\n\nThe handler only checks the owner instead of the lease.",
    ],
)
def test_chores_questions_reports_and_pasted_text_are_left_out(prompt):
    assert instructions_in(prompt) == {}


def test_sentences_are_cut_as_typed():
    prompt = (
        "Hello. Keep names short, e.g. `id` in v1.2 of the API. Thanks!\n"
        "You must leave the public interface of the invoice service exactly as\nit is today.\n"
        "Rules:\n- tabs in Makefiles\n1. British spelling everywhere"
    )
    assert list(instructions_in(prompt)) == [
        "Keep names short, e.g. `id` in v1.2 of the API.",
        "You must leave the public interface of the invoice service exactly as\nit is today.",
        "tabs in Makefiles",
        "British spelling everywhere",
    ]


def test_a_rule_in_the_middle_of_a_long_prompt_is_found():
    filler = "The exporter only writes rows that the importer should read.\n" * 30
    assert list(instructions_in(f"Background:\n{filler}Never drop a column.\n{filler}Thanks")) == [
        "Never drop a column."
    ]


def test_words_typed_on_refusing_a_tool_call_need_no_cue():
    words = "the staging database is shared with QA"
    assert instructions_in(words) == {}
    assert instructions_in(words, is_correction=True) == {words: "decision"}
