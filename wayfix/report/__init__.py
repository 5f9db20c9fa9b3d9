"""The report: one HTML file that shows what the marts hold and fetches nothing."""
