import sys

from mcpglue_cli.cli.deferring import deferred


def test_a_module_is_loaded_once_on_its_first_use(tmp_path, monkeypatch, capsys):
    (tmp_path / "rarely_used.py").write_text("print('loaded')\nanswer = 42\n")
    monkeypatch.syspath_prepend(tmp_path)
    with deferred("rarely_used"):
        import rarely_used as early
    assert "rarely_used" not in sys.modules and capsys.readouterr().out == ""
    assert early.answer == 42
    import rarely_used as late

    assert late is not early and late.answer == 42
    assert capsys.readouterr().out == "loaded\n"
    del sys.modules["rarely_used"]


def test_one_that_is_loaded_already_stays():
    with deferred("sys"):
        assert sys.modules["sys"] is sys
    assert sys.modules["sys"] is sys
