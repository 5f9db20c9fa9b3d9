"""Dashboards: definitions/ describes them once, and a module per tool installs them."""
