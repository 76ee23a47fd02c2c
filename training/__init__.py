"""Recipes that rebuild the shipped models from the data; see docs/training.md."""
