"""The calibrated error model: radii that hold the true position as often as they say."""
