"""Linear models fitted by the five steps of the Timeline accuracy paper."""
