def test_the_demos_table_is_fitted_with_no_warning(sh):
    train, test = (sh.root / f"examples/concrete.{part}.csv" for part in ("train", "test"))
    result = sh.run("fit", train, "--test", test, "--max-units", 3)
    assert "test error   RMSE" in result.stdout
    assert result.stderr == ""
