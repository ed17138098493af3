"""The planner: it chooses the coming hours' levels for the least cost, by trying them on the house model.

`planner` joins the parts. `steps` cuts up the hours, `choices` says what the equipment can do in them, `prospects` what
would come of it, `costs` what that is worth, and `search` finds the cheapest.
"""
