"""The sources of figures, each behind the small interfaces of `interfaces`."""
