from wattsieve.report.demo import FILES


def test_the_demo_says_that_it_is_simulated_and_writes_its_files(call, tmp_path):
    printed = call("demo").stdout
    assert "simulated" in printed
    assert "Always-zero" in printed
    assert "Start the dishwasher after 00:30" in printed
    assert all((tmp_path / "wattsieve-demo" / name).stat().st_size for name in FILES)
    assert "simulated household" in (tmp_path / "wattsieve-demo" / "report.html").read_text(encoding="utf-8")


def test_the_demo_spares_a_users_own_files(call, tmp_path):
    (tmp_path / "mains.csv").write_text("mine")
    assert "mains.csv" in call("demo", "-o", tmp_path, status=2).stderr
    assert (tmp_path / "mains.csv").read_text() == "mine"
