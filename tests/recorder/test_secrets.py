import os
import shutil
import subprocess

import pytest

from rrbstats.recorder.experiment import Variant
from rrbstats.recorder.secrets import masked
from tests.factories import cli, write

SECRET = 'pä#{ss "w\\ord"#$x\t😀'


@pytest.mark.skipif(not shutil.which("ruby"), reason="it needs Ruby")
@pytest.mark.parametrize("locale", ["C", "C.UTF-8"])
@pytest.mark.parametrize("expression", ["text", "text.b", "text.to_json", "CGI.escapeHTML(text)"])
def test_a_secret_is_masked_as_ruby_inspects_it(locale, expression):
    script = f'text = STDIN.read.force_encoding("UTF-8"); p({expression})'
    command = ["ruby", "-rjson", "-rcgi", "-e", script]
    printed = subprocess.run(command, input=SECRET.encode(), env=os.environ | {"LC_ALL": locale}, capture_output=True)
    assert masked(printed.stdout.decode(), [SECRET]).strip('\\"\n') == "[secret]"


@pytest.mark.parametrize("key", ["prepare", "command"])
def test_the_output_of_a_command_that_fails_is_masked(tmp_path, monkeypatch, key):
    monkeypatch.setenv("APP_PASSWORD", "hunter2hunter2")
    keys = {"prepare": "true", "command": "true", key: "echo it is $APP_PASSWORD; false"}
    path = write(tmp_path / "experiment.toml", "".join(f'{name} = "{text}"\n' for name, text in keys.items()))
    outcome = cli("record", path, "--out", tmp_path / "out")
    assert (outcome.exit_code, "it is [secret]" in outcome.stderr, "hunter2" in outcome.stderr) == (2, True, False)


def test_railss_json_and_the_password_of_a_url_are_masked():
    variant = Variant(command="true", env={"DATABASE_URL": "postgres://me:p&ss<word>@localhost/shop"})
    assert masked(r'me:p&ss<word>@ "p\u0026ss\u003cword\u003e"', variant.secrets()) == 'me:[secret]@ "[secret]"'
