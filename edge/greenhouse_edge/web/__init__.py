"""The grower's page.

`serving` runs it beside the service and lists its addresses, and `login` decides who may use each. A module in `views`
gathers what its template shows. The page changes nothing itself: `asking` sends requests to the controller.
"""
