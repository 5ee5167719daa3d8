"""The bundled model's recipe: linear phrase weights, a lure selector, and their calibration with findings."""
