# Copy to .github/workflows/ of your own project, and set the repository variable WAYFIX_SOURCE to git+URL@COMMIT.
name: dbt tests
on: [push, pull_request]
permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: pip install "$WAYFIX_SOURCE"
        env:
          WAYFIX_SOURCE: ${{ vars.WAYFIX_SOURCE }}
      - run: sh check.sh
