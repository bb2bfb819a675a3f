"""The side of the gateway that faces a client: transports, requests and protocol eras."""
