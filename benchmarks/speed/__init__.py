"""Training speed of couple and its peers, in alternation on one machine."""
