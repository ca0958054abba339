"""Running the command line as a user does."""

import json

from click.testing import CliRunner

from turnscope_viewer.cli import cli


def run(*arguments, exit_code=0, input=None):
    result = CliRunner().invoke(cli, [str(argument) for argument in arguments], input=input, catch_exceptions=False)
    assert result.exit_code == exit_code, result.output
    return result


def run_json(*arguments, **options):
    return json.loads(run(*arguments, "--json", **options).stdout)
