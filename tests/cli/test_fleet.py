import json

from wattsieve.readings.writing import write_blocks


def test_a_local_cluster_splits_what_it_can_and_exits_1(run, home, model, model_path, tmp_path):
    write_blocks([home.rows(0, 2880)], tmp_path / "homes" / "good.csv")
    (tmp_path / "homes" / "bad.csv").write_text("")
    result = run("fleet", "homes", "-o", "out", "--model", model_path, "--workers", 1, "--json", status=1, cwd=tmp_path)
    printed = json.loads(result.stdout)
    assert (printed["split"], printed["failed"]) == (1, 1)
    assert printed["appliances"]["fridge"]["verdicts"] == {model.verdicts["fridge"]: 1}
    assert result.stderr.startswith("note: bad failed: bad.csv")
    assert (tmp_path / "out" / "splits" / "good.parquet").exists()
