"""Descriptors and regression weights put together as models, which save to one file each."""
