"""Version 1 of the gRPC API: the .proto files and the stubs generated from them."""
