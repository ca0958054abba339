"""The line that stands for a block in a list."""

import pytest

from support.tool_runs import tool_run


@pytest.mark.parametrize(
    ("text", "preview"), [("\nFirst\nSecond", "First"), ("```sh\nmake test\n```", "make test"), ("```", "```")]
)
def test_it_is_the_first_line_that_says_something(text, preview):
    assert tool_run(("bash", {}, text)).log.blocks[-1].preview == preview
