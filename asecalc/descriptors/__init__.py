"""Geometry in, arrays out."""
