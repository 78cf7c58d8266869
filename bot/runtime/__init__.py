"""A turn in progress, and the services that turns share."""
