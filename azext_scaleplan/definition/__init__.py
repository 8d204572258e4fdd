"""The scale definition, the scaler catalogue, findings and units."""
