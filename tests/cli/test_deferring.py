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


def test_a_named_function_loads_its_module_only_when_it_is_called(tmp_path, monkeypatch, capsys):
    (tmp_path / "rarely_called.py").write_text("print('loaded')\nlargest = max\n")
    monkeypatch.syspath_prepend(tmp_path)
    with deferred("rarely_called:largest"):
        from rarely_called import largest
    assert "rarely_called" not in sys.modules and capsys.readouterr().out == ""
    assert (largest(1, -3, key=abs), largest(1, -3)) == (-3, 1)
    assert capsys.readouterr().out == "loaded\n"
    del sys.modules["rarely_called"]


def test_one_that_is_loaded_already_stays():
    with deferred("sys"):
        assert sys.modules["sys"] is sys
    assert sys.modules["sys"] is sys
