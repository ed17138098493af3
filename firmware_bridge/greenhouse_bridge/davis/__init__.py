"""The Davis Vantage protocol."""
