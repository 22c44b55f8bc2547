import sys

import pytest

from visualrl_agents.cli import main


@pytest.fixture
def visualrl(capsys, tmp_path, monkeypatch):
    """Runs a command line in `tmp_path`, checks its status, and returns its output or its complaint."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())

    def call(line, *more, status=0):
        try:
            found = main([*line.split(), *more])
        except SystemExit as refusal:
            found = refusal.code
        printed = capsys.readouterr()
        assert found == status, printed.err
        return printed.err if status else printed.out

    yield call
    for name, module in list(sys.modules.items()):
        if str(vars(module).get("__file__")).startswith(str(tmp_path)):
            del sys.modules[name]
