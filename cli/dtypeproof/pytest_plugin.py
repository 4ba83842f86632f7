"""`pytest --dtypeproof TARGET`: one test for each check."""
