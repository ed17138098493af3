"""From readings and forecasts to extractor and curtain demands."""
