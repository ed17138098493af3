"""The mechanistic greenhouse, and simulated weather, growers and sensors around it."""
