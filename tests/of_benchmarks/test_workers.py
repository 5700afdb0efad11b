"""The programs that the benchmarks hand to other processes as text, which no linter reads."""

import io

from benchmarks import playing, step_time


def test_the_player_prints_its_time_and_wins(monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", ["-c", "minesweeper-random", "2x2/3", "5"])
    exec(playing.PLAY, {})
    seconds, wins = capsys.readouterr().out.split()
    assert float(seconds) > 0
    assert wins == "5"  # the safe first click wins


def test_the_trainer_answers_each_line_with_its_time(monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", io.StringIO("minesweeper-dqn-plain 2\n"))
    exec(step_time.WORKER, {})
    assert float(capsys.readouterr().out) > 0
