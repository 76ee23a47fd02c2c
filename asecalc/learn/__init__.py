"""Kernels, regression and calibration: arrays in, arrays out, no chemistry."""
