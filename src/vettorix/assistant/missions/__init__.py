"""Missions: a model calls tools until it can answer an objective, and cites their results."""
