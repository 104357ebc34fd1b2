"""What differs between Data Center and Cloud: their REST routes and their JSON."""
