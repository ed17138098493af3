"""The physics of a greenhouse, and the model that learns one house from its own readings.

`balance` and `parameters` are the physics, which `simulation`, training and the demo also run. `model` joins the rest:
`filter` learns the `unknowns`, `record` keeps its score, and `frozen` and `trials` compare it with the sensor.
"""
