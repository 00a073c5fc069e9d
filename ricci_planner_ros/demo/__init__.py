"""Scenarios that run the real nodes on a simulated robot, for the demo and the tests."""
