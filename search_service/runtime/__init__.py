"""What every call runs on: its context, worker processes, outgoing HTTP and metrics."""
