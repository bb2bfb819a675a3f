"""What a sandbox's download is told of the user's index. Nothing is contacted."""

import os

import pytest

from mcpglue_cli.processes.sandbox.confinement import SandboxFailure
from mcpglue_cli.upstream.indexes import npm_index, uv_index


@pytest.fixture
def passed_on(user_home, monkeypatch):
    for name in list(os.environ):
        if name.lower().startswith("npm_config_"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("NPM_CONFIG_USERCONFIG", str(user_home / "npmrc"))

    def lines(*settings):
        (user_home / "npmrc").write_text("\n".join(settings))
        return npm_index(user_home).online.files["npmrc"].decode().splitlines()

    return lines


def test_a_scope_or_a_registry_may_have_config_in_its_name(passed_on):
    settings = [
        "registry=https://npm.example/",
        "@appconfig:registry=https://config.example/",
        "//config.example/:_authToken=one",
    ]
    assert passed_on(*settings) == settings


def test_only_the_logins_of_the_registries_in_use_are_passed_on(passed_on):
    kept = ["registry=https://npm.example:8443/a/", "//npm.example:8443/a/:_authToken=one"]
    others = ["//npm.example.test/:_authToken=two", "//other.example/:_authToken=three"]
    assert passed_on(*kept, *others) == kept


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("index = 1", "index in .* is not a list"),
        ('extra-index-url = "https://index.example"', "extra-index-url in .* is not a list"),
        ("find-links = true", "find-links in .* is not a list"),
        ("a = " + "[" * 2000, "not valid TOML"),
    ],
    ids=range(4),
)
def test_settings_that_uv_would_refuse_are_named(repo, monkeypatch, text, cause):
    monkeypatch.setenv("UV_CONFIG_FILE", str(repo.write("uv.toml", text)))
    with pytest.raises(SandboxFailure, match=cause):
        uv_index()
