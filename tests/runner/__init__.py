"""The test runner behind scripts/test. A test's name is HOST/SETUP/PROGRAM."""
