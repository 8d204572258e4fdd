"""The az surface: command table, arguments, help and thin handlers."""
