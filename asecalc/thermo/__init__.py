"""Thermochemistry of single molecules."""
