import os
import shutil
import subprocess

import pytest

from rrbstats.recorder.experiment import Variant
from rrbstats.recorder.process import ProcessTree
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


@pytest.mark.parametrize(
    ("file", "content", "secret"),
    [
        (".env", "DB_PASS=hunter2 # old", "hunter2"),
        (".env.production", "# it's a note\r\nexport SMTP_PWD='a b#c'\r\n", "a b#c"),
        (".env.local", r'API_TOKEN="say \"hi\" now"', 'say "hi" now'),
        (".env", 'PRIVATE_KEY="first-line\nsecond-line"', "second-line"),
        (".env", "SENTRY_DSN=https://abc123@example.com/1", "https://abc123@example.com/1"),
        (".env", "DATABASE_URL=postgres://me:p%40ss@db/shop", "p@ss"),
        (".env", "DATABASE_URL='postgres://me:a b^/c@db/shop'", "a b^/c"),
        (".env", "DATABASE_URL=postgres://me:pa#ss@db/shop", "me:pa"),
        ("config/database.yml", "production:\n  password: 'it''s mine' # note\n", "it's mine"),
        ("config/database.yml", 'production:\n  password: <%= ENV.fetch("PW") { "tiger" } %>\n', "tiger"),
        ("config/master.key", "0123456789abcdef\n", "0123456789abcdef"),
        ("config/credentials/production.key", "0123456789abcdef", "0123456789abcdef"),
    ],
)
def test_the_secrets_in_the_apps_files_are_masked(tmp_path, file, content, secret):
    write(tmp_path / file, content)
    with ProcessTree('echo "it is $TEXT."', tmp_path, {"TEXT": secret}) as tree:
        tree.wait(10)
        assert tree.log_tail() == "Its last output:\n  | it is [secret]."


def test_ordinary_output_is_not_garbled(tmp_path):
    write(tmp_path / ".env", "DB_PASS=postgres\nPIN_PASS=1\nOLD_PASS=conn\nHOST=example\nNO_PASS=\nA=bad\n")
    (tmp_path / ".env.d").mkdir()
    text = 'bad connection 1 to postgres://example:5432/a, as postgres; GET http://localhost:3000/@ann "x://h:1","a@b"'
    assert masked(text, [], tmp_path) == text
    assert masked('"password"=>"postgres" PIN_PASS=1', [], tmp_path) == '"password"=>"[secret]" PIN_PASS=[secret]'


@pytest.mark.parametrize("password", ["1", "postgres", "p@ss/w#rd", r"a\"b"])
def test_the_password_of_any_url_is_masked(password):
    assert masked(f'bad URI: "redis://me:{password}@db/0"', []) == 'bad URI: "redis://me:[secret]@db/0"'
