"""The numerical code behind the PL/Python functions. It knows no database."""
