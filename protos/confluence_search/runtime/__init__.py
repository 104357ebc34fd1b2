"""What the gateway and the search service must do alike: settings, logs and call metadata."""
