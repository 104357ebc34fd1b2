"""The gRPC service that finds and reads Confluence content."""
