"""The password, who is logged in, and what each may do."""
