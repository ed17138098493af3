"""Getting a site going: `greenhouse init` and `greenhouse doctor`."""
