"""From 5-minute samples to forecasts: window, features, model and the service around them."""
