import json
import subprocess
import sys

from mcpglue_cli.policy.environment import child_environment

KEPT = {
    "PATH": "/bin",
    "HOME": "/home/me",
    "PWD": "/home/me",
    "LANG": "zh_CN.UTF-8",
    "LC_ALL": "C",
    "https_proxy": "http://me:pw@proxy:3128",
    "NO_PROXY": "localhost",
    "SSL_CERT_FILE": "/ca.pem",
    "NODE_EXTRA_CA_CERTS": "/ca.pem",
    "REQUESTS_CA_BUNDLE": "/ca.pem",
    "SSH_AUTH_SOCK": "/agent",
    "GPG_AGENT_INFO": "/agent:0:1",
    "XAUTHORITY": "/x",
    "DOCKER_HOST": "ssh://me@builder",
    "DBUS_SESSION_BUS_ADDRESS": "unix:path=/bus",
    "GIT_AUTHOR_NAME": "Me",
    "MAX_TOKENS": "5",
    "TOKENIZERS_PARALLELISM": "false",
    "DATABASE_URL": "postgres://me@db/x",
}
WITHHELD = {
    **dict.fromkeys(("GITHUB_TOKEN", "OPENAI_API_KEY", "PGPASSWORD", "MYSQL_PWD", "GH_PAT"), "x"),
    **dict.fromkeys(("AWS_ACCESS_KEY_ID", "GOOGLE_APPLICATION_CREDENTIALS", "SENTRY_DSN"), "x"),
    **dict.fromkeys(("npm_config__authToken", "SSL_CERT_PASSWORD", "LC_API_TOKEN"), "x"),
    "MCPGLUE_TOKEN": "x",
    "REDIS_URL": "redis://:pw@db",
    "MIRROR": "https://me:a/b@host",
    "JAVA_OPTS": "-Xmx1g -Ddb.password=pw",
    "INNOCENT": "ghp" + "_" + "a1B2" * 9,
}


def environment(repo, environ, pass_env=(), **entry):
    repo.declare(a={"command": "x", **entry})
    return child_environment(repo.server("a").spec, pass_env, environ)


def test_a_child_inherits_all_but_credentials(repo):
    assert environment(repo, KEPT | WITHHELD) == KEPT


def test_pass_env_lets_one_through(repo):
    assert environment(repo, WITHHELD, ["GH_PAT", "ABSENT"]) == {"GH_PAT": "x"}


def test_what_is_declared_wins(repo):
    repo.write(".env", "A=file\nB=file\nTOKEN=${A}\n")
    inherited = dict.fromkeys("ABCD", "inherited")
    found = environment(repo, inherited, envFile=".env", env={"B": "entry", "C": None})
    assert found == {"A": "file", "B": "entry", "D": "inherited", "TOKEN": "${A}"}


def test_gits_numbered_settings_are_never_left_half_there(repo):
    git = {"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": "a.b", "GIT_CONFIG_VALUE_0": "c"}
    assert environment(repo, git) == git
    git["GIT_CONFIG_VALUE_0"] = "Authorization: Basic dTpw"
    assert list(environment(repo, git)) == ["GIT_CONFIG_KEY_0"]


def test_a_real_child_gets_just_that(repo, monkeypatch):
    for name in ("UNRELATED_TOKEN", "PASSED_TOKEN", "NAMED_TOKEN", "ORDINARY"):
        monkeypatch.setenv(name, name.lower())
    repo.settings("pass_env = ['PASSED_TOKEN']")
    script = "import json, os; open('seen', 'w').write(json.dumps(dict(os.environ)))"
    repo.declare(
        a={"command": sys.executable, "args": ["-c", script], "env": {"T": "${NAMED_TOKEN}"}}
    )
    connect = [sys.executable, "-m", "mcpglue_cli", "connect", "--once", "--server", "a"]
    subprocess.run(connect, capture_output=True)
    seen = json.loads(repo.read("seen"))
    names = ("UNRELATED_TOKEN", "NAMED_TOKEN", "PASSED_TOKEN", "T", "ORDINARY")
    assert [*map(seen.get, names)] == [None, None, "passed_token", "named_token", "ordinary"]
