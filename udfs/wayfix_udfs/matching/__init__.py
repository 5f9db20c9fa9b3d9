"""Hidden Markov map matching, a batch of tracks at a time. Routes come from a router that the caller supplies."""
