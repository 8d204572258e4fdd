"""The searched settings. Each offers its candidates, applies itself and explains itself."""
