"""The grower's page.

`server` runs it on a thread of `run`, `app` lists its addresses, and `access` decides who may use each. A module in
`views` gathers what its template shows. The page changes nothing itself: `asking` sends requests to the controller.
"""
