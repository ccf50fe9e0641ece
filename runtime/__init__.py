"""What production needs: settings, models, artifacts and the way of a request."""
